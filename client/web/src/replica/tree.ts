import { emptyTable } from "../codec/reader.js";
import { DioramaError } from "../errors.js";
import type { SceneClock } from "../generated/schema.js";
import type { NodeChange, NodeField, Replica, SceneNode, Update } from "../scene.js";
import { rootId, type Ref } from "../values.js";
import { compare } from "./difference.js";
import { NameIndex } from "./names.js";
import { changed, defaultState, Node, type NodeState } from "./node.js";
import { markStale } from "./world.js";

/** The states that a run of edits replaced, oldest first. A node that was not in the tree had none. */
export interface Journal {
    readonly nodes: Node[];
    readonly states: (NodeState | undefined)[];
}

/** The nodes of a replica. Every edit goes through `put`, which keeps the links, the indexes and the report right. */
export class Tree implements Replica {
    revision = 0;
    clock = emptyTable("SceneClock") as unknown as SceneClock;
    /** What "/" means: the root, or the top of the subtree to which the token is confined. */
    topId = rootId;
    readonly root = new Node(rootId, true);
    readonly byId = new Map<number, Node>();
    /** Made for the first search by name, since many clients go by id alone. */
    private names: NameIndex | undefined;
    private journal: Journal | undefined;

    // Since the last report
    private readonly touched: Node[] = [];
    private readonly removed = new Map<number, Node>();
    private readonly outOfView = new Set<Node>();

    constructor() {
        this.put(this.root, defaultState);
        this.report();
    }

    get size(): number {
        return this.byId.size - 1;
    }

    find(node: Ref): Node | undefined {
        if (typeof node === "number") return this.byId.get(node);
        this.names ??= new NameIndex(this.byId.values());
        return this.names.find(this.byId.get(this.topId) ?? this.root, node);
    }

    get(node: Ref): Node {
        const found = this.find(node);
        if (!found) throw new DioramaError("not_found", `the replica has no node ${JSON.stringify(node)}`);
        return found;
    }

    nodes(top?: SceneNode): SceneNode[] {
        const order = [];
        for (let stack = [top ?? this.root], node; (node = stack.pop());) {
            if (top || node !== this.root) order.push(node);
            const { children } = node;
            for (let index = children.length - 1; index >= 0; --index) stack.push(children[index]);
        }
        return order;
    }

    drawOrder(): SceneNode[] {
        const order = [];
        const stack = [{ node: this.root, expanded: false }];
        for (let entry; (entry = stack.pop());) {
            const { node, expanded } = entry;
            if (expanded && node !== this.root) order.push(node);
            if (expanded || !node.visible) continue;
            // It is drawn after its children with a negative z_order, and before the others.
            const { children } = node;
            let index = children.length - 1;
            for (; index >= 0 && children[index].z_order >= 0; --index) stack.push({ node: children[index], expanded });
            stack.push({ node, expanded: true });
            for (; index >= 0; --index) stack.push({ node: children[index], expanded });
        }
        return order;
    }

    /** One that was removed since the last report is the same object again, as when the server confirms a guess. */
    create(id: number, state: NodeState): Node {
        const node = this.removed.get(id) ?? new Node(id, id === this.topId);
        this.put(node, state);
        return node;
    }

    /** A move may pass through a cycle, which the links do not mind. */
    set(node: Node, values: Partial<NodeState>): void {
        this.put(node, changed(node.state, values));
    }

    /** Removes a subtree. `leaves` says whether a node left the view, given whether its parent did. */
    remove(top: Node, leaves: (node: Node, inherited: boolean) => boolean = () => false): void {
        const nodes = [top];
        for (const node of nodes) {
            const inherited = node !== top && node.parent !== null && this.outOfView.has(node.parent);
            if (leaves(node, inherited)) this.outOfView.add(node);
            for (const child of node.below ?? []) nodes.push(child);
        }
        for (const node of nodes.reverse()) this.put(node, undefined);
    }

    /** Makes edits, and returns what reverts them. If they throw, they are reverted. */
    record(edit: () => void): Journal {
        const journal = (this.journal = { nodes: [], states: [] });
        try {
            edit();
        } catch (error) {
            this.journal = undefined;
            this.revert(journal);
            throw error;
        }
        this.journal = undefined;
        return journal;
    }

    /** Later edits must have been reverted first. */
    revert({ nodes, states }: Journal): void {
        for (let index = nodes.length - 1; index >= 0; --index) this.put(nodes[index], states[index]);
    }

    /** The net effect of the edits since the last report. */
    report(): Update {
        const update = {
            created: [] as Node[],
            changed: [] as NodeChange[],
            destroyed: [] as Node[],
            left: [] as Node[],
        };
        for (const node of this.touched.splice(0)) {
            const before = node.reported;
            if (!before) {
                if (node.exists) update.created.push(node);
            } else if (!node.exists) {
                (this.outOfView.has(node) ? update.left : update.destroyed).push(node);
            } else {
                const fields: NodeField[] = [];
                node.state = compare(before, node.state, fields);
                if (fields.length > 0) update.changed.push({ node, fields });
            }
            node.reported = node.exists ? node.state : undefined;
            node.touched = false;
        }
        this.removed.clear();
        this.outOfView.clear();
        return update;
    }

    /** With no state, the node leaves the tree. */
    private put(node: Node, next: NodeState | undefined): void {
        const last = node.exists ? node.state : undefined;
        if (!node.touched) this.touched.push(node);
        node.touched = true;
        this.journal?.nodes.push(node);
        this.journal?.states.push(last);

        const renamed = last?.name !== next?.name;
        if (last && renamed) this.names?.remove(node);
        node.state = next ?? node.state;
        node.exists = next !== undefined;
        if (next && renamed) this.names?.add(node);

        if (!next) {
            this.byId.delete(node.id);
            this.removed.set(node.id, node);
        } else if (!last) {
            this.byId.set(node.id, node);
        }
        if (last?.parent !== next?.parent) {
            if (last?.parent) detach(node, last.parent);
            if (next?.parent) attach(node, next.parent);
        } else if (
            next?.parent &&
            (last?.arrival !== next.arrival || last.attributes.z_order !== next.attributes.z_order)
        ) {
            next.parent.sortedBelow = undefined;
        }
        if (next && (!last || moves(last, next))) markStale(node);
    }
}

function attach(node: Node, parent: Node): void {
    (parent.below ??= new Set()).add(node);
    parent.sortedBelow = undefined;
}

function detach(node: Node, parent: Node): void {
    if (parent.below?.delete(node) && parent.below.size === 0) parent.below = undefined;
    parent.sortedBelow = undefined;
}

function moves(a: NodeState, b: NodeState): boolean {
    const samePose = a.position === b.position && a.orientation === b.orientation && a.scale === b.scale;
    return !samePose || a.parent !== b.parent || a.attributes !== b.attributes;
}
