import type { Client, Entity, Mat4, NodeRecord, Vec2 } from "../../src/index.js";
import type { AssetSource, DrawnNode, DrawnScene, SceneSource } from "../../src/three/index.js";

type EntityRecord = NonNullable<NodeRecord["entities"]>[number];

const identity: Mat4 = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

/** HTTP leaves out the fields that are empty. */
function completed(entity: EntityRecord): Entity {
    if (entity.type === "sprite")
        return { texture: "", region_origin: [0, 0], region_size: [1, 1], ...entity } as Entity;
    if (entity.type !== "mesh") return entity as Entity;
    const absent = { geometry: "", instances: "", inverse_binds: "", joints: [], morph_weights: [] };
    return { ...absent, ...entity, material: { surface: "", ...entity.material } } as Entity;
}

class PastNode implements DrawnNode {
    readonly id: number;
    readonly children: PastNode[] = [];
    readonly visible: boolean;
    readonly zOrder: number;
    readonly size: Vec2;
    readonly entities: readonly Entity[];
    readonly world: Mat4;

    constructor(
        readonly parent: PastNode | null,
        record: Partial<NodeRecord>,
    ) {
        this.id = record.id ?? 0;
        this.visible = record.visible ?? true;
        this.zOrder = record.z_order ?? 0;
        this.size = record.size ?? [0, 0];
        // A record does not say what time it was, so its particles cannot be told.
        this.entities = (record.entities ?? []).filter(({ type }) => type !== "emitter").map(completed);
        this.world = record.world ?? identity;
        parent?.children.push(this);
    }

    copyWorld(target: { [index: number]: number }): void {
        this.world.forEach((value, index) => (target[index] = value));
    }
}

/** A scene as it was at one revision, for the viewport to draw. */
export class Past implements SceneSource, DrawnScene {
    readonly replica = this;
    readonly root = new PastNode(null, {});
    readonly clock = { time: 0 };
    readonly #nodes = new Map([[0, this.root]]);

    static async load(client: Client, revision: number, title: string): Promise<Past> {
        return new Past(client.server, revision, title, (await client.history.nodes(revision)).nodes);
    }

    /** The records have parents first, and siblings in order. */
    private constructor(
        readonly server: AssetSource,
        readonly revision: number,
        readonly title: string,
        records: readonly NodeRecord[],
    ) {
        for (const record of records)
            this.#nodes.set(record.id, new PastNode(this.find(record.parent) ?? this.root, record));
    }

    find(id: number): PastNode | undefined {
        return this.#nodes.get(id);
    }

    drawOrder(): PastNode[] {
        const order: PastNode[] = [];
        const opened = new Set<PastNode>();
        for (let stack = [this.root], node; (node = stack.pop());) {
            if (opened.has(node)) order.push(node);
            if (opened.has(node) || !node.visible) continue;
            opened.add(node);
            const family = [
                ...node.children.filter(({ zOrder }) => zOrder < 0),
                node,
                ...node.children.filter(({ zOrder }) => zOrder >= 0),
            ];
            for (const next of family.reverse()) stack.push(next);
        }
        return order;
    }
}
