import type { Client, Command, EntityInput, Properties, Quat, SceneNode, Vec2, Vec3 } from "../../src/node.js";

/** Seeded edits of whatever a client's replica holds. Some are refused. */
export class RandomEdits {
    constructor(private state: number) {}

    /** From 0 up to 1, by a linear congruential generator. */
    next(): number {
        this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
        return this.state / 2 ** 32;
    }

    pick<Item>(items: readonly Item[]): Item {
        return items[Math.floor(this.next() * items.length)];
    }

    /** With `predictable`, only what an optimistic edit shows. */
    command(client: Client, predictable = false): Command {
        const nodes = client.replica.nodes();
        const parent = this.pick([client.replica.root, ...nodes]).id;
        if (nodes.length < 4 || this.next() < 2 / Math.sqrt(nodes.length + 30))
            return { op: "create", parent, ...this.pose(), ...this.properties() };
        const chosen = this.pick(nodes);
        const node = chosen.id;
        const entity = chosen.entities.length > 0 ? this.pick(chosen.entities).id : 1;
        const space = this.pick(["local", "parent", "world"] as const);
        const commands: Command[] = [
            { op: "set", node, ...this.pose() },
            { op: "set", node, ...this.properties(chosen) },
            { op: "set", node, ...this.properties(chosen) },
            { op: "reparent", node, parent },
            { op: "reparent", node, parent, keep_world: true },
            { op: "translate", node, by: this.vector(), space },
            { op: "rotate", node, axis: this.vector(), degrees: this.number(180), space },
            { op: "scale", node, by: this.scale() },
            { op: "set_world", node, position: this.vector(), orientation: this.quaternion() },
            { op: "look_at", node, target: this.vector() },
            { op: "set_many", nodes: [node, this.pick(nodes).id], positions: [this.vector(), this.vector()] },
            {
                op: "create_many",
                parents: [parent, node],
                names: ["many", "more"],
                scales: [this.scale(), this.scale()],
            },
            { op: "attach", node, entity: this.entity() },
            { op: "attach", node, entity: this.entity() },
            this.pick<Command>([
                { op: "detach", entity },
                { op: "move_entity", entity, to: parent },
            ]),
            { op: "set_entity", entity, value: { type: "mesh", material: { metallic: this.next() } } },
            this.pick<Command>([
                { op: "destroy", node },
                { op: "destroy_many", nodes: [node] },
                { op: "pause", node },
            ]),
        ];
        if (!predictable && chosen.children.length < 3) commands.push({ op: "clone", node, parent });
        if (!predictable)
            commands.push({ op: "run_action", node, action: { type: "move_by", duration: 1, value: this.vector() } });
        return this.pick(commands);
    }

    pose(): Properties {
        return { position: this.vector(), orientation: this.quaternion(), scale: this.scale() };
    }

    private properties(node?: SceneNode): Properties {
        const flag = () => this.next() < 0.7;
        const common: Properties[] = [
            { name: this.pick(["", "arm", "a/b", "ünï\\"]), visible: flag() },
            { z_order: this.pick([-1, 0, 0, 2]) },
            { metadata: { [this.pick(["a", "b"])]: this.pick([null, 0, false, "text", [1, { deep: true }]]) } },
            { compose: "components", inherit_orientation: flag(), inherit_scale: flag() },
        ];
        const shaping: Properties[] = [
            { rotation_2d: this.pair(180), skew: this.pair(40) },
            { size: this.pair(3), anchor: this.pair(1), ignore_anchor: flag() },
            { node_camera: flag() ? { eye: this.vector(), center: this.vector() } : null },
            {
                pre_matrix: flag()
                    ? [this.pick([1, -1]), 0, 0, 0, this.number(1), 1, 0, 0, 0, 0, 1, 0, ...this.vector(), 1]
                    : null,
            },
        ];
        return this.pick(node?.compose === "components" ? common : [...common, ...shaping]);
    }

    private entity(): EntityInput {
        const name = this.pick(["", "first", "second"]);
        return this.pick<EntityInput>([
            { type: "mesh", name, shape: "cone", material: { color: [this.next(), 0, 1] } },
            { type: "mesh", name, size: this.vector() },
            { type: "sprite", name },
            { type: "light", name, intensity: this.next() },
        ]);
    }

    private number = (size: number) => (2 * this.next() - 1) * size;
    private pair = (size: number): Vec2 => [this.number(size), this.number(size)];
    private vector = (): Vec3 => [...this.pair(5), this.number(5)];
    private quaternion = (): Quat => [...this.pair(1), ...this.pair(1)];
    private factor = () => (this.next() < 0.15 ? -1 : 1) * (1 + this.number(0.3));
    private scale = (): Vec3 => (this.next() < 0.4 ? [1, 1, 1] : [this.factor(), this.factor(), this.factor()]);
}
