// What the user can do to a scene. Each edit is one batch, and so one step to undo.
import { Matrix4, Vector3 } from "three";
import {
    type Command,
    DioramaError,
    type EntityInput,
    type Lease,
    type Properties,
    type SceneNode,
    type Shape,
} from "../../src/index.js";
import { notify } from "./notices.js";
import type { Session } from "./session.js";
import { capitalised, counted, explain, explainSkipped, nameOf } from "./wording.js";

export interface Preset {
    readonly name: string;
    readonly entity?: EntityInput;
    readonly properties?: Properties;
    /** How far above the point in view it starts. */
    readonly lift?: number;
}

const facingDown = { orientation: [-Math.SQRT1_2, 0, 0, Math.SQRT1_2] } as const;
const solid = (shape: Shape): Preset => ({
    name: capitalised(shape),
    entity: { type: "mesh", shape, material: { color: [0.78, 0.8, 0.84] } },
});

/** In the groups of the Add menu. */
export const presets: readonly (readonly Preset[])[] = [
    [{ name: "Group" }],
    (["box", "sphere", "cylinder", "cone", "plane"] as const).map(solid),
    [
        { name: "Point light", entity: { type: "light", kind: "point", intensity: 20 }, lift: 2 },
        {
            name: "Spot light",
            entity: { type: "light", kind: "spot", intensity: 60, inner_cone: 20, outer_cone: 30 },
            properties: facingDown,
            lift: 3,
        },
        {
            name: "Sun",
            entity: { type: "light", kind: "directional", intensity: 2 },
            properties: { orientation: [-0.48, 0.26, 0.15, 0.82] },
            lift: 2.5,
        },
    ],
    [
        { name: "Camera", entity: { type: "camera" }, lift: 1 },
        { name: "Sprite", entity: { type: "sprite" }, properties: { size: [1, 1] } },
        {
            name: "Particles",
            entity: {
                type: "emitter",
                max_particles: 300,
                lifespan: 1.5,
                direction: { base: [0, 1, 0], variance: [0.3, 0, 0.3] },
                speed: 2,
                start_size: 0.25,
                start_color: [1, 0.8, 0.3],
                end_color: [1, 0.2, 0.1, 0],
            },
        },
    ],
];

/** "Box", then "Box 2" and so on, so that paths stay unambiguous. The name joins those that are taken. */
function claimName(wanted: string, taken: Set<string>): string {
    let name = wanted;
    for (let number = 2; taken.has(name); ++number) name = `${wanted.replace(/ \d+$/, "")} ${number}`;
    taken.add(name);
    return name;
}

const namesUnder = (parent: SceneNode | null) => new Set(parent?.children.map((child) => child.name));

export class Edits {
    readonly #held = new Map<number, Lease>();
    #cut: readonly SceneNode[] = [];

    constructor(private readonly session: Session) {}

    /** `place` is in the world. */
    add({ name, entity, properties, lift = 0 }: Preset, place: Vector3): void {
        const { client, top } = this.session;
        const id = client.mintId();
        const local = new Vector3(0, lift, 0).add(place).applyMatrix4(new Matrix4().fromArray(top.world).invert());
        const [x, y, z] = local.toArray().map((part) => Math.round(part * 100) / 100 || 0);
        const create: Command = {
            op: "create",
            id,
            parent: top.id,
            name: claimName(name, namesUnder(top)),
            position: [x, y, z],
            ...properties,
        };
        const attach: Command[] = entity
            ? [{ op: "attach", node: id, entity: { ...entity, id: client.mintId() } }]
            : [];
        void this.#create("add that", [id], [create, ...attach]);
    }

    duplicate(): void {
        const taken = new Map<SceneNode | null, Set<string>>();
        const copies = this.session.selectedTops.map(({ id, name, parent }) => {
            const names = taken.get(parent) ?? namesUnder(parent);
            taken.set(parent, names);
            return {
                op: "clone",
                node: id,
                id: this.session.client.mintId(),
                name: name && claimName(name, names),
            } as const;
        });
        if (copies.length > 0)
            void this.#create(
                "duplicate that",
                copies.map(({ id }) => id),
                copies,
            );
    }

    remove(): void {
        const nodes = this.session.selectedTops.map(({ id }) => id);
        if (nodes.length > 0) void this.session.apply("delete that", [{ op: "destroy_many", nodes }]);
    }

    set(node: SceneNode, properties: Properties, gesture?: number): void {
        void this.session.apply(`change “${nameOf(node)}”`, [{ op: "set", node: node.id, ...properties }], { gesture });
    }

    toggleVisible(nodes = this.session.selection.value): void {
        const visible = !nodes.some((node) => node.visible);
        const commands = nodes.map(({ id }): Command => ({ op: "set", node: id, visible }));
        if (nodes.length > 0) void this.session.apply(visible ? "show that" : "hide that", commands);
    }

    /** The nodes stay where they are in the world. */
    reparent(nodes: readonly SceneNode[], parent: SceneNode): void {
        const moved = nodes.filter((node) => node.exists && node.parent !== parent);
        const commands = moved.map(({ id }): Command => ({
            op: "reparent",
            node: id,
            parent: parent.id,
            keep_world: true,
        }));
        if (moved.length > 0) void this.session.apply("move that", commands);
    }

    cut(): void {
        this.#cut = this.session.selectedTops;
        if (this.#cut.length > 0) notify(`Select a new parent for ${counted(this.#cut.length, "node")}, and paste.`);
    }

    paste(): void {
        this.reparent(this.#cut, this.session.active.value ?? this.session.top);
        this.#cut = [];
    }

    async revert(way: "undo" | "redo"): Promise<void> {
        const { client } = this.session;
        const receipt = await this.session.attempt(way, () =>
            client[way]().catch((error: unknown) => {
                if (!(error instanceof DioramaError) || error.code !== "conflict") throw error;
                notify(explain(error));
            }),
        );
        if (receipt?.skipped.length) notify(explainSkipped(receipt.skipped, client.replica));
    }

    async toggleLock(node = this.session.active.value): Promise<void> {
        if (!node) return;
        const held = this.#held.get(node.id);
        return held ? this.session.attempt("unlock that", () => held.release()) : this.#hold(node);
    }

    async #hold(node: SceneNode): Promise<void> {
        const { client } = this.session;
        const lock = await this.session.attempt("lock that", () => client.lock(node.id));
        if (!lock) return;
        this.#held.set(node.id, lock);
        const reason = await lock.ended;
        this.#held.delete(node.id);
        if (!reason || !node.exists) return;
        // Unlike a program, a person sees what others changed while the connection was down.
        if (client.status.state === "connecting") return this.#hold(node);
        notify(`Your lock on “${nameOf(node)}” has ended. ${explain(reason, client.replica)}`, "failure");
    }

    togglePause(): void {
        const { replica, settings } = this.session.client;
        if (settings.clock === "manual") return;
        void this.session.apply("set the clock", [{ op: "set_clock", paused: !replica.clock.paused }]);
    }

    /** A running clock is paused first. */
    step(): void {
        const { client } = this.session;
        if (!client.replica.clock.paused) this.togglePause();
        void this.session.attempt("step", () => client.step());
    }

    async #create(verb: string, ids: readonly number[], commands: readonly Command[]): Promise<void> {
        const { session } = this;
        const applied = session.apply(verb, commands);
        // Unless the replica could foresee the batch, the nodes come with its answer.
        if (session.client.replica.find(ids[0]) || (await applied)) session.selectIds(ids);
    }
}
