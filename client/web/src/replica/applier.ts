// Applies deltas, in the steps of docs/protocol.md.
import { PackedDecoder, type PoseColumn } from "../codec/packed.js";
import type { Changes, Delta } from "../generated/schema.js";
import type { Quat, Vec3 } from "../values.js";
import { defaultState, type Node, type NodeState, parseMetadata } from "./node.js";
import type { Tree } from "./tree.js";

/** Above any that a server binds. */
const handleEnd = 64_000_000;

interface Column<Value> {
    readonly nodes: Uint32Array;
    readonly values: ArrayLike<Value>;
}

function misfit(problem: string): never {
    throw new RangeError(`its changes ${problem}`);
}

function checkLengths({ nodes, values }: Column<unknown>, width = 1): void {
    if (values.length !== nodes.length * width) misfit("have a column whose handles and values differ in number");
}

export class Applier {
    private readonly handles: (Node | undefined)[] = [];
    private readonly packed = new PackedDecoder();

    constructor(private readonly tree: Tree) {}

    /** Takes the chunks of one delta. If it throws, the tree is as it was, and only a snapshot may come next. */
    apply(chunks: readonly Delta[]): void {
        const changes = chunks.map((chunk) => chunk.changes);
        this.tree.record(() => {
            const bound = changes.flatMap((part) => this.bind(part));
            const placed = changes.flatMap((part) => this.place(part));
            if (bound.some((node) => !node.parent && node !== this.tree.root)) misfit("leave a node with no place");
            checkNoCycle(placed);
            for (const part of changes) this.setValues(part);
            for (const column of this.packed.decode(chunks.map((chunk) => chunk.packed))) this.setPoses(column);
            // Removal comes last: a child may have been moved out of a subtree that then died.
            this.removeListed(changes);
            if (chunks.some((chunk) => chunk.snapshot)) this.removeAllBut(new Set(bound));
        });
        for (const { revision, clock } of chunks) {
            this.tree.revision = revision;
            this.tree.clock = clock ?? this.tree.clock;
        }
    }

    private nodeOf(handle: number): Node {
        const node = this.handles[handle];
        return node?.exists ? node : misfit("use a handle that is not bound");
    }

    private bind({ bound }: Changes): Node[] {
        checkLengths(bound);
        return bound.values.map((id, row) => {
            const handle = bound.nodes[row];
            if (handle >= handleEnd) misfit("bind a handle that is too large");
            let node = this.tree.find(id);
            if (node) this.tree.set(node, { ...defaultState, parent: node.parent, arrival: node.state.arrival });
            else node = this.tree.create(id, defaultState);
            this.packed.bind(handle);
            return (this.handles[handle] = node);
        });
    }

    private place({ places }: Changes): Node[] {
        checkLengths(places);
        return places.values.map((place, row) => {
            const node = this.nodeOf(places.nodes[row]);
            const parent = this.tree.find(place.parent);
            if (!parent || node === this.tree.root) misfit("place a node where it cannot be");
            this.tree.set(node, { parent, arrival: place.arrival });
            return node;
        });
    }

    private setValues(changes: Changes): void {
        this.setColumn(changes.names, (name) => ({ name }));
        this.setPoses({ field: "position", ...changes.positions });
        this.setPoses({ field: "orientation", ...changes.orientations });
        this.setPoses({ field: "scale", ...changes.scales });
        this.setColumn(changes.attributes, (attributes) => ({ attributes }));
        this.setColumn(changes.metadata, (entries) => ({ metadata: parseMetadata(entries), metadataText: entries }));
        this.setColumn(changes.entities, (entities) => ({ entities }));
    }

    private setColumn<Value>(column: Column<Value>, values: (value: Value) => Partial<NodeState>): void {
        checkLengths(column);
        column.nodes.forEach((handle, row) => this.tree.set(this.nodeOf(handle), values(column.values[row])));
    }

    private setPoses({ field, nodes, values }: PoseColumn): void {
        checkLengths({ nodes, values }, field === "orientation" ? 4 : 3);
        const vector = (at: number): Vec3 => [values[at], values[at + 1], values[at + 2]];
        const quaternion = (at: number): Quat => [values[at], values[at + 1], values[at + 2], values[at + 3]];
        for (let row = 0; row < nodes.length; ++row) {
            const node = this.nodeOf(nodes[row]);
            if (field === "position") this.tree.set(node, { position: vector(3 * row) });
            else if (field === "scale") this.tree.set(node, { scale: vector(3 * row) });
            else this.tree.set(node, { orientation: quaternion(4 * row) });
        }
    }

    private removeListed(changes: Changes[]): void {
        const destroyed = new Set(changes.flatMap((part) => part.destroyed));
        const left = new Set(changes.flatMap((part) => part.left));
        for (const id of [...destroyed, ...left]) {
            const top = this.tree.find(id);
            if (top === this.tree.root) misfit("remove the root");
            if (top) this.tree.remove(top, ({ id }, inherited) => !destroyed.has(id) && (left.has(id) || inherited));
        }
    }

    private removeAllBut(kept: Set<Node>): void {
        for (const node of this.tree.byId.values()) {
            if (node !== this.tree.root && !kept.has(node)) this.tree.remove(node);
        }
    }
}

/** Each climb marks its way. One that meets its own mark has gone round, and any other mark leads to the root. */
function checkNoCycle(placed: Node[]): void {
    const climbed = new Map<Node, number>();
    placed.forEach((start, climb) => {
        if (!start.below) return;
        let node: Node | null = start;
        for (; node && !climbed.has(node); node = node.parent) climbed.set(node, climb);
        if (node && climbed.get(node) === climb) misfit("leave a cycle");
    });
}
