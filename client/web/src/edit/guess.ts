// A guess at what the server will make of a batch. It need not catch every refusal, since the server has the last
// word. But it must leave a tree, with finite values.
import { asReceived } from "../codec/writer.js";
import type { Command, CommandOf, Properties } from "../commands.js";
import { DioramaError } from "../errors.js";
import type { Attributes, MetadataEntry } from "../generated/schema.js";
import { rounded, times, unit } from "../math/vector.js";
import { defaultState, parseMetadata, type Node } from "../replica/node.js";
import type { Tree } from "../replica/tree.js";
import type { Metadata, Ref } from "../values.js";
import { attach, detach, moveEntity, setEntity } from "./entities.js";
import { keepingWorld, lookingAt, placedInWorld, rotated, translated } from "./transforms.js";

const attributeNames = Object.keys(defaultState.attributes) as (keyof Attributes)[];

function refuse(problem: string): never {
    throw new DioramaError("invalid_argument", problem);
}

function stored<Numbers extends readonly number[]>(numbers: Numbers): Numbers {
    const values = rounded(numbers);
    return values.every(Number.isFinite) ? values : refuse("a value would not be finite");
}

/** One row of a column of vectors, which may be flat. */
function rowOf<Tuple>(column: readonly Tuple[] | Float32Array | undefined, width: number, row: number) {
    if (!(column instanceof Float32Array)) return column?.[row];
    return row * width < column.length ? ([...column.subarray(row * width, (row + 1) * width)] as Tuple) : undefined;
}

function poseOf({ positions, orientations, scales }: CommandOf<"create_many" | "set_many">, row: number): Properties {
    return {
        position: rowOf(positions, 3, row),
        orientation: rowOf(orientations, 4, row),
        scale: rowOf(scales, 3, row),
    };
}

function mergedAttributes(old: Attributes, properties: Properties): Attributes {
    const given = attributeNames.filter((name) => properties[name] !== undefined);
    if (given.length === 0) return old;
    const merged = { ...old, ...Object.fromEntries(given.map((name) => [name, properties[name]])) };
    const { node_camera, pre_matrix } = merged;
    return asReceived("Attributes", {
        ...merged,
        node_camera: node_camera ?? undefined,
        pre_matrix: pre_matrix ?? undefined,
    }) as Attributes;
}

function mergedMetadata(old: Metadata, given: Metadata): Metadata {
    const entries = Object.entries({ ...old, ...parseMetadata(asReceived("Metadata", given) as MetadataEntry[]) });
    return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

export class Guess {
    constructor(
        private readonly tree: Tree,
        /** The next number to order siblings by. */
        private arrival: number,
    ) {}

    /** Throws a DioramaError if the command cannot apply to the replica. */
    apply(command: Command): void {
        const { tree } = this;
        switch (command.op) {
            case "create":
                return this.create(command.id, command.parent, command);
            case "set":
                return this.set(tree.get(command.node), command);
            case "ensure": {
                // The server chooses the ids of missing nodes.
                const node = tree.find(command.path);
                return node && this.set(node, command);
            }
            case "destroy":
                return tree.remove(this.movable(command.node));
            case "reparent":
                return this.reparent(command);
            case "translate":
                return this.transform(command, translated);
            case "rotate":
                return this.transform(command, rotated);
            case "scale":
                return this.transform(command, (node, { by }) => ({ scale: times(node.scale, by) }));
            case "set_world":
                return this.transform(command, placedInWorld);
            case "look_at":
                return this.transform(command, lookingAt);
            case "create_many":
                return Array.from(command.ids ?? []).forEach((id, row) => {
                    this.create(id, command.parents?.[row], { name: command.names?.[row], ...poseOf(command, row) });
                });
            case "set_many":
                return Array.from(command.nodes).forEach((id, row) => this.set(this.movable(id), poseOf(command, row)));
            case "destroy_many":
                for (const node of Array.from(command.nodes, (id) => this.movable(id)))
                    if (node.exists) tree.remove(node);
                return;
            case "attach":
                return attach(tree, command);
            case "set_entity":
                return setEntity(tree, command);
            case "detach":
                return void detach(tree, command);
            case "move_entity":
                return moveEntity(tree, command);
            case "pause":
            case "resume":
                return this.set(tree.get(command.node), { paused: command.op === "pause" });
            default:
                // The others need what only the server has, or change nothing that a replica shows.
                return;
        }
    }

    private movable(ref: Ref): Node {
        const node = this.tree.get(ref);
        return node === this.tree.root ? refuse("the root stays as it is") : node;
    }

    private create(id: number | undefined, parent: Ref = this.tree.topId, properties: Properties): void {
        if (id === undefined) return;
        if (this.tree.find(id)) refuse("the id is taken");
        this.set(
            this.tree.create(id, { ...defaultState, parent: this.tree.get(parent), arrival: this.arrival++ }),
            properties,
        );
    }

    private set(node: Node, properties: Properties): void {
        const { name, position, orientation, scale, metadata, z_order } = properties;
        const { state } = node;
        if (!state.parent && (name !== undefined || position || orientation || scale))
            refuse("the root stays as it is");
        this.tree.set(node, {
            arrival: z_order === undefined ? state.arrival : this.arrival++,
            name: name ?? state.name,
            position: position ? stored(position) : state.position,
            orientation: orientation ? stored(unit(orientation)) : state.orientation,
            scale: scale ? stored(scale) : state.scale,
            attributes: mergedAttributes(state.attributes, properties),
            metadata: metadata ? mergedMetadata(state.metadata, metadata) : state.metadata,
        });
    }

    private transform<Kind extends { node: Ref }>(
        command: Kind,
        effect: (node: Node, command: Kind) => Properties,
    ): void {
        const node = this.movable(command.node);
        this.set(node, effect(node, command));
    }

    private reparent(command: CommandOf<"reparent">): void {
        const node = this.movable(command.node);
        const parent = this.tree.get(command.parent);
        if (node.contains(parent)) throw new DioramaError("cycle", "a node cannot go under its own descendant");
        if (command.keep_world && parent !== node.parent) this.set(node, keepingWorld(node, parent));
        this.tree.set(node, { parent, arrival: this.arrival++ });
    }
}
