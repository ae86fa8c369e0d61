import assert from "node:assert/strict";
import { fieldsOf } from "../src/codec/reader.js";
import { toTable } from "../src/codec/spelling.js";
import { layouts } from "../src/generated/layouts.js";
import {
    encodeGeometry,
    encodeMatrices,
    encodeSurface,
    type Command,
    type DioramaError,
    type Server,
} from "../src/node.js";
import { assertEqualsServer } from "./support/compare.js";
import { identity, redPng, triangle } from "./support/fixtures.js";
import { gather, Lab, withDaemon } from "./support/lab.js";

const varied = <Value>(base: Value, variance: Value) => ({ base, variance });

/** Batches for both ways in. Where a default is not 0 or false, some batch gives that. */
async function sharedBatches(server: Server, ids: (...names: string[]) => number[]): Promise<(() => Command[])[]> {
    const texture = await server.upload(redPng);
    const surface = await server.upload(encodeSurface({ base_color_texture: { image: texture } }));
    const geometry = await server.upload(
        encodeGeometry({ ...triangle, joints: new Uint16Array(12), weights: new Float32Array(12).fill(1) }),
    );
    const matrices = await server.upload(encodeMatrices([identity]));
    const tangent = { position: [1, 0, 0], orientation: [0, 1, 0, 0], scale: [0, 0, 1], morph_weights: [2] } as const;
    // prettier-ignore
    return [
        () => [
            { op: "create", name: "a", position: [1, 2, 3], orientation: [1, 2, 3, 4], scale: [2, 3, 4], z_order: -3, paused: true },
            { op: "create", name: "b", parent: "a", compose: "components", inherit_orientation: false, inherit_scale: false },
            { op: "ensure", path: "/c/d", visible: false, metadata: { zero: 0, no: false, empty: "", deep: { list: [null] } } },
            { op: "set", node: "c", rotation_2d: [10, 20], skew: [5, 6], size: [7, 8], anchor: [0.5, 1], ignore_anchor: true },
            { op: "set", node: "d", node_camera: { eye: [0, 0, 0], center: [1, 0, 0], up: [0, 0, 1] }, pre_matrix: identity.map((n, at) => (at === 4 ? 2 : n)) },
        ],
        () => [
            { op: "set", node: "a", z_order: 0, paused: false, position: [0, 0, 0], scale: [1, 1, 1] },
            { op: "set", node: "b", compose: "matrix", inherit_orientation: true, inherit_scale: true },
            { op: "set", node: "c", ignore_anchor: false, skew: [0, 0] },
            { op: "set", node: "d", node_camera: null, pre_matrix: null, visible: true, metadata: { deep: null } },
            { op: "clone", node: "c", parent: 0, name: "copy" },
            { op: "set", node: "/copy/d", name: "" },
        ],
        () => [
            { op: "translate", node: "a", by: [1, 0, 0], space: "local" },
            { op: "translate", node: "b", by: [1, 0, 0] },
            { op: "rotate", node: "a", by: [0, 1, 0, 1], space: "parent" },
            { op: "rotate", node: "b", axis: [1, 0, 0], degrees: 30 },
            { op: "rotate", node: "b", axis: [1, 0, 0], degrees: 0 },
            { op: "scale", node: "b", by: [1, 2, 3] },
            { op: "save_initial", node: "b" },
            { op: "set_world", node: "b", position: [0, 0, 0], orientation: [0, 0, 0, 1] },
            { op: "look_at", node: "d", target: [0, 0, 0], up: [1, 0, 0] },
            { op: "reparent", node: "d", parent: "b", keep_world: true },
        ],
        () => [
            { op: "reset_to_initial", node: "b" },
            { op: "create_many", parents: [0, ...ids("a")], names: ["e", "f"], positions: [[1, 0, 0], [2, 0, 0]], orientations: [[1, 0, 0, 0], [0, 1, 0, 0]], scales: [[0, 0, 0], [2, 2, 2]] },
            { op: "set_many", nodes: ids("copy"), positions: [[0, 5, 0]], orientations: [[0, 0, 1, 1]], scales: [[3, 3, 3]] },
        ],
        () => [
            { op: "destroy_many", nodes: ids("e") },
            { op: "destroy", node: "f" },
            { op: "attach", node: "a", entity: { type: "mesh", name: "many", shape: "cone", size: [0, 1, 2], instances: matrices, material: { color: [0, 0, 0, 0], unlit: true, metallic: 1, roughness: 0, surface } } },
            { op: "attach", node: "b", entity: { type: "mesh", geometry, joints: ids("a"), inverse_binds: matrices, morph_weights: [0] } },
            { op: "attach", node: "c", entity: { type: "sprite", color: [0, 1, 0], texture, region_origin: [0.5, 0], region_size: [0.25, 1] } },
            { op: "attach", node: "a", entity: { type: "camera", name: "eye", projection: "pinhole", fov_y: 20, height: 3, near: 1, far: 2, fx: 3, fy: 4, cx: 5, cy: 6 } },
            { op: "attach", node: "a", entity: { type: "light", name: "lamp", kind: "spot", color: [1, 0, 0], intensity: 0, range: 4, inner_cone: 5, outer_cone: 6 } },
            { op: "attach", node: "copy", entity: { type: "emitter" } },
            { op: "attach", node: "d", entity: {
                type: "emitter", mode: "radius", space: "local", seed: 4_000_000_000, max_particles: 3, rate: 2, duration: 0, started_at: 0, paused_at: 0,
                lifespan: { variance: 0.5 }, offset: varied([1, 2, 3], [0, 1, 0]), start_color: [1, 0, 0], end_color: { variance: [0, 0, 1, 0] },
                start_size: 0, end_size: varied(2, 1), start_spin: 3, end_spin: 4, direction: [0, 0, 1], speed: 0, gravity: [0, -1, 0],
                radial_acceleration: 5, tangential_acceleration: 6, angle: 7, degrees_per_second: 8, start_radius: 0, end_radius: 9 } },
        ],
        () => [
            { op: "set_entity", node: "a", entity: "many", value: { type: "mesh", shape: "box", material: { unlit: false } } },
            { op: "set_entity", node: "a", entity: "lamp", value: { type: "light", range: 0 }, fields: ["range", "color"] },
            { op: "set_entity", node: "c", value: { type: "sprite" }, fields: [] },
            { op: "set_entity", node: "d", value: { type: "emitter", end_size: 0, offset: { variance: [0, 0, 0] } } },
            { op: "move_entity", node: "a", entity: "lamp", to: "c" },
            { op: "detach", node: "a", entity: "eye" },
        ],
        () => [
            { op: "run_action", node: "a", tag: "all", action: { type: "spawn", actions: [
                { type: "jump_by", duration: 1, value: [1, 0, 0], height: 0, jumps: 2 },
                { type: "ease", curve: "in", rate: 3, action: { type: "bezier_by", duration: 1, points: [[1, 0, 0], [0, 1, 0], [0, 0, 1]] } },
                { type: "ease", curve: "elastic_out", period: 0.7, action: { type: "rotate_by", duration: 1, axis: [0, 1, 0], degrees: 90 } },
                { type: "speed", factor: 3, action: { type: "fade_to", duration: 2, value: 0.5 } },
                { type: "repeat", times: 2, action: { type: "sequence", actions: [{ type: "delay", duration: 0 }, { type: "emit", name: "beat", data: false }] } },
            ] } },
            { op: "run_action", node: "c", tag: "drift", action: { type: "move_by", duration: 9, value: [9, 0, 0] } },
            { op: "add_clip", name: "wave", node: "a", length: 4, mode: "absolute", tracks: [{ node: "b", interpolation: "cubic_spline", keys: [
                { time: 0, position: [0, 0, 0], orientation: [0, 0, 0, 1], scale: [1, 1, 1], morph_weights: [0], out_tangent: tangent },
                { time: 2, position: [1, 1, 1], orientation: [1, 0, 0, 0], scale: [2, 2, 2], morph_weights: [1], in_tangent: tangent },
            ] }] },
            { op: "play", clip: "wave", node: "a", weight: 0.5, loop: false, speed: 2 },
            { op: "add_timer", name: "tick", node: "a", delay: 0, interval: 0.2, count: 5, event: "tock", data: 0, commands: [{ op: "create", name: "spawned" }] },
            { op: "emit", name: "hello", data: null, node: "b" },
        ],
        () => [{ op: "seek", clip: "wave", node: "a", time: 0, weight: 1, loop: true, speed: 0 }, { op: "pause", node: "d" }, { op: "set_clock", time_scale: 0, paused: true }],
        () => [{ op: "seek", clip: "wave", weight: 0, loop: false }, { op: "resume", node: "d" }, { op: "set_clock", time_scale: 1, paused: false }],
        () => [{ op: "play", clip: "wave", weight: 0, speed: 0 }, { op: "stop_action", node: "c", tag: "drift" }, { op: "remove_timer", timer: "tick", node: "a" }],
        () => [{ op: "stop", clip: "wave", node: "a" }, { op: "remove_clip", clip: "wave", node: "a" }, { op: "stop_all_actions", node: "a" }],
    ];
}

/** Those that need a connection. */
function wireBatches(first: number): Command[][] {
    return [
        [
            { op: "create", id: first },
            { op: "clone", node: first, id: first + 1 },
            { op: "create_many", ids: [first + 2] },
            { op: "attach", node: first, entity: { type: "light", id: first + 3 } },
        ],
        [{ op: "undo" }],
        [{ op: "redo" }],
        [
            { op: "expect", node: "copy", unchanged_since: 4, properties: ["position"] },
            { op: "tie", node: first },
        ],
    ];
}

/** Strikes the fields that a value gives from `unused`. */
function strike(type: string, value: unknown, unused: Set<string>): void {
    const layout = layouts[type];
    if (layout?.kind === "union")
        return strike((value as { type: string }).type, (value as { value: unknown }).value, unused);
    if (layout?.kind !== "table") return;
    const table = toTable(type, value, undefined);
    unused.delete(type);
    for (const field of layout.fields) {
        const given = field.type === "Properties" ? table : table[field.name];
        if (given === undefined) continue;
        unused.delete(`${type}.${field.name}`);
        for (const item of field.vector ? Array.from(given as unknown[]) : [given]) strike(field.type, item, unused);
    }
}

/** Each table that a command can hold, and each of its fields. */
function everyField(): Set<string> {
    const types = new Set(["Command"]);
    for (const type of types) {
        const layout = layouts[type];
        const inner = layout.kind === "union" ? layout.values : fieldsOf(type).map((field) => field.type);
        for (const name of inner) if (["table", "union"].includes(layouts[name]?.kind)) types.add(name);
    }
    const tables = [...types].filter((type) => layouts[type].kind === "table");
    return new Set(tables.flatMap((type) => [type, ...fieldsOf(type).map(({ name }) => `${type}.${name}`)]));
}

withDaemon("commands", (test) => {
    test("every field of every command does what its JSON does", async (lab, context) => {
        const twin = await Lab.open(context, lab.daemon);
        const [client, witness] = [await lab.join({ user: "http" }), await twin.join()];
        const [events, twinEvents] = [gather(client, "event"), gather(witness, "event")];
        const unused = everyField();
        const send = (batch: Command[]) => {
            for (const command of batch) strike("Command", command, unused);
            return client.apply(batch);
        };

        for (const make of await sharedBatches(lab.server, (...names) =>
            names.map((name) => client.replica.get(name).id),
        )) {
            const batch = make();
            assert.deepEqual(await send(batch), { skipped: [], ...((await twin.post(batch)) as object) });
            await Promise.all([client, witness].map((each) => each.step({ dt: 0.15 })));
            assert.deepEqual([await lab.nodes(), client.replica.clock], [await twin.nodes(), witness.replica.clock]);
            await assertEqualsServer(lab, client);
        }
        assert.deepEqual(events, twinEvents);
        assert.deepEqual(
            [...new Set(events.map(({ name, data }) => `${name} ${JSON.stringify(data)}`))],
            ["hello null", "beat false", "tock 0"],
        );

        const first = await client.mintIds(4);
        const sizes = [];
        for (const batch of wireBatches(first)) {
            await send(batch);
            sizes.push(client.replica.nodes().filter(({ id }) => id >= first && id < first + 3).length);
        }
        assert.deepEqual([sizes, client.replica.get(first).entities[0].id], [[3, 0, 3, 3], first + 3]);
        assert.deepEqual([...unused], []);
    });

    test("a bad one is refused as its JSON is and spoils nothing", async (lab) => {
        const client = await lab.join();
        await client.apply([{ op: "create", name: "a" }]);
        const bad = [
            { op: "fly" },
            { op: "create", colour: 1 },
            { op: "create", position: [1, 2] },
            { op: "create", position: [NaN, 0, 0] },
            { op: "create", position: [1e39, 0, 0] },
            { op: "create", z_order: 0.5 },
            { op: "create", visible: 0 },
            { op: "create", name: null },
            { op: "create", parent: "" },
            { op: "create", parent: -1 },
            { op: "create", metadata: [] },
            { op: "create", node_camera: { eye: 1 } },
            { op: "create_many", positions: [[0, 0, 0], [0]] },
            { op: "attach", node: "a", entity: { type: "ghost" } },
            { op: "attach", node: "a", entity: { type: "mesh", material: { color: "red" } } },
            { op: "attach", node: "a", entity: { type: "mesh", shape: "torus" } },
            { op: "set_entity", node: "a", value: { type: "mesh" } },
            {
                op: "run_action",
                node: "a",
                action: { type: "sequence", actions: [{ type: "delay", duration: "long" }] },
            },
            { op: "add_timer", commands: [{ op: "create", scale: 2 }] },
            { op: "destroy", node: "missing" },
            { op: "reparent", node: "a", parent: "a" },
        ];
        const outcome = (attempt: Promise<unknown>) =>
            attempt.catch(({ code, command, field }: DioramaError) => ({ code, command, field }));
        for (const command of bad) {
            const batch = [{ op: "create" }, command] as Command[];
            assert.deepEqual(
                await outcome(client.apply(batch, { optimistic: true })),
                await outcome(lab.post(batch)),
                JSON.stringify(command),
            );
        }
        await assert.rejects(client.apply([{ op: "create", metadata: { mass: NaN } }]), {
            code: "invalid_argument",
            command: 0,
            field: "metadata",
        });
        await assert.rejects(client.apply([null as never], { optimistic: true }), {
            code: "invalid_argument",
            command: 0,
        });
        await assert.rejects(client.apply({ op: "create" } as never), { code: "malformed" });
        await assertEqualsServer(lab, client);
        assert.equal(client.replica.revision, 1);
    });
});
