// The binding draws what the server draws: each picture is compared with the daemon's own frame.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { buildSync } from "esbuild";
import { Matrix4 } from "three";
import {
    type Client,
    type Command,
    encodeGeometry,
    encodeMatrices,
    encodeSurface,
    type EntityInput,
    type Properties,
    type Vec3,
} from "../../src/node.js";
import { encodePng, pixelsOf, shareDiffering, shareDrawn } from "./support/pictures.js";
import type { PlainPage } from "./support/plain-page.js";
import { sourceDir, Studio } from "./support/studio.js";

declare const plain: PlainPage;

const studio = await Studio.start();
const [width, height] = [320, 200];
const script = buildSync({
    entryPoints: [join(sourceDir, "client/web/editor/test/support/plain-page.ts")],
    bundle: true,
    write: false,
}).outputFiles[0].text;

const thing = (name: string, entity: EntityInput, properties: Properties & { parent?: string } = {}): Command[] => [
    { op: "create", name, ...properties },
    { op: "attach", node: name, entity },
];
const camera = (position: Vec3 = [0, 0, 6]): Command[] => [
    ...thing("camera", { type: "camera", fov_y: 40 }, { position }),
    { op: "look_at", node: "camera", target: [0, 0, 0] },
];
const quarters = encodePng(16, 16, (x, y) => [x < 8 ? 255 : 40, y < 8 ? 220 : 30, 120, x + y < 22 ? 255 : 60]);

async function follow(t: TestContext, client: Client) {
    const page = await studio.page(t);
    await page.goto(`${studio.daemon.url}/editor/licenses.txt`);
    await page.evaluate(script);
    await page.evaluate((given) => plain.open(...given), [client.scene, width, height] as const);

    /** Two rasterisers do not agree on every pixel of an edge. */
    async function matchesServer(mostDiffering = 0.003): Promise<void> {
        const ours = pixelsOf(Buffer.from(await page.evaluate(() => plain.draw()), "base64"));
        const { pictures } = await client.render([
            { camera: "/camera", width, height, samples: 1, images: [{ format: "raw" }] },
        ]);
        const theirs = pictures[0].images[0].data;
        const [drawn, differing] = [shareDrawn(theirs), shareDiffering(ours, theirs, 6)];
        t.diagnostic(`${(100 * drawn).toFixed(1)}% drawn, ${(100 * differing).toFixed(2)}% differ`);
        assert(drawn > 10 * mostDiffering, "there is too little to compare");
        assert(differing <= mostDiffering, `${differing} of the pixels differ`);
    }
    return { page, matchesServer };
}

test("the demo scene, with its shadows, glass and particles, as time passes", async (t) => {
    const client = await studio.scene(
        t,
        JSON.parse(readFileSync(join(sourceDir, "scripts/demo.json"), "utf8")) as Command[],
    );
    const { matchesServer } = await follow(t, client);
    for (const ticks of [10, 25]) {
        await client.step({ dt: 0.1, ticks });
        await matchesServer();
    }
});

test("shapes and lamps follow moves, mirrors, hiding, reparenting and deletion", async (t) => {
    const shapes = ["box", "sphere", "plane", "cylinder", "cone", "grid", "axes"] as const;
    const client = await studio.scene(t, [
        ...camera([2, 3, 6]),
        { op: "create", name: "shelf" },
        ...shapes.flatMap((shape, at) =>
            thing(
                shape,
                { type: "mesh", shape, material: { color: [at / 7, 0.5, 1 - at / 7], metallic: at % 2 } },
                { parent: "shelf", position: [1.2 * (at - 3), 0, 0] },
            ),
        ),
        ...thing(
            "spot",
            { type: "light", kind: "spot", intensity: 30, inner_cone: 10, outer_cone: 25 },
            { position: [0, 0, 3] },
        ),
        ...thing("bulb", { type: "light", intensity: 9, range: 4, color: [1, 0.3, 0.2] }, { position: [-2, 1.5, 1] }),
    ]);
    const { page, matchesServer } = await follow(t, client);
    await matchesServer();
    await client.apply([
        { op: "set", node: "shelf", scale: [-1, 2, 1], skew: [10, 0] },
        { op: "set", node: "cone", visible: false },
        { op: "reparent", node: "sphere", parent: "cone" },
        {
            op: "set_entity",
            node: "box",
            value: { type: "mesh", shape: "sphere", material: { color: [1, 1, 0, 0.5] } },
        },
        { op: "destroy", node: "bulb" },
    ]);
    await matchesServer();
    await client.apply([
        { op: "reparent", node: "sphere", parent: "/", keep_world: true },
        { op: "destroy", node: "plane" },
        { op: "set", node: "cylinder", position: [0, 0, 0] },
    ]);
    await matchesServer();
    assert.equal(await page.evaluate(() => plain.pick(0, 0)), client.replica.get("cylinder").id);
    assert.equal(await page.evaluate(() => plain.pick(0.9, 0.9)), undefined);
});

test("textured surfaces, coloured points and lines, whose memory goes when they do", async (t) => {
    const client = await studio.scene(t, camera([0, 1, 5]));
    const { server } = client;
    const image = await server.upload(quarters);
    const bumps = await server.upload(encodePng(16, 16, (x) => [x < 8 ? 70 : 190, 128, 230, 255]));
    const positions = new Float32Array(90).map((_, at) => Math.sin(at * at));
    const colors = new Float32Array(120).map((_, at) => (at % 4 === 3 ? 1 : (at % 7) / 7));
    const surface = async (fields: Parameters<typeof encodeSurface>[0]) => ({
        metallic: 0.5,
        surface: await server.upload(encodeSurface(fields)),
    });
    await client.apply([
        ...thing(
            "masked",
            {
                type: "mesh",
                material: await surface({
                    base_color_texture: { image, rotation: 20, scale: [2, 1], offset: [0.1, 0], wrap_u: "mirror" },
                    alpha_mode: "mask",
                    double_sided: true,
                }),
            },
            { position: [-1.8, 0.6, 0] },
        ),
        ...thing(
            "bumpy",
            {
                type: "mesh",
                shape: "sphere",
                material: await surface({
                    normal_texture: { image: bumps },
                    metallic_roughness_texture: { image },
                    occlusion_texture: { image },
                }),
            },
            { position: [0, 0.6, 0] },
        ),
        ...thing(
            "glowing",
            {
                type: "mesh",
                material: await surface({
                    emissive_texture: { image },
                    emissive: [1, 0.5, 1],
                    base_color_texture: { image },
                    alpha_mode: "blend",
                }),
            },
            { position: [1.8, 0.6, 0] },
        ),
        ...thing(
            "points",
            {
                type: "mesh",
                geometry: await server.upload(encodeGeometry({ topology: "points", positions, colors, point_size: 5 })),
            },
            { position: [-1, -1, 0] },
        ),
        ...thing(
            "lines",
            {
                type: "mesh",
                geometry: await server.upload(encodeGeometry({ topology: "lines", positions: positions.slice(0, 24) })),
            },
            { position: [1, -1, 0] },
        ),
    ]);
    const { page, matchesServer } = await follow(t, client);
    await matchesServer();

    const before = await page.evaluate(() => plain.counts());
    await client.apply(["masked", "bumpy", "glowing", "points", "lines"].map((node) => ({ op: "destroy", node })));
    await page.evaluate(() => plain.draw());
    const after = await page.evaluate(() => plain.counts());
    assert.deepEqual([before.geometries, after.geometries], [5, 0]);
    assert(after.textures <= before.textures - 4);
});

test("a mesh whose geometry keeps being replaced is drawn throughout, and skips what is out of date", async (t) => {
    const client = await studio.scene(t, [...camera(), { op: "create", name: "scan" }]);
    const replace = async (size: number) => {
        const positions = new Float32Array([-size, -1, 0, size, -1, 0, 0, 1, 0]);
        const geometry = await client.server.upload(encodeGeometry({ positions }));
        await client.apply([{ op: "attach", node: "scan", entity: { type: "mesh", name: "points", geometry } }]);
    };
    await replace(1);
    const { page, matchesServer } = await follow(t, client);
    const first = await page.evaluate(() => plain.draw());

    let [downloads, release] = [0, () => {}];
    const released = new Promise<void>((resolve) => (release = resolve));
    await page.route("**/v1/assets/*", async (route) => {
        ++downloads;
        await released;
        await route.continue();
    });
    for (const size of [1.5, 2, 2.5, 3]) {
        await replace(size);
        assert.equal(await page.evaluate(() => plain.draw({ withAssets: false })), first);
    }
    release();
    await matchesServer();
    assert.equal(downloads, 2);
    assert.equal((await page.evaluate(() => plain.counts())).geometries, 1);
});

test("skins follow their joints, morphs their weights, and instances their node", async (t) => {
    const client = await studio.scene(t, [
        ...camera(),
        { op: "create", name: "hip", position: [-2, -1, 0] },
        { op: "create", name: "knee", parent: "hip", position: [0, 1, 0] },
    ]);
    const { server, replica } = client;
    const strip = {
        positions: new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0, 2, 0, 1, 2, 0]),
        indices: [0, 1, 3, 0, 3, 2, 2, 3, 5, 2, 5, 4],
    };
    const weights = new Float32Array([0, 0, 0.5, 0.5, 1, 1].flatMap((knee) => [1 - knee, knee, 0, 0]));
    const bulge = strip.positions.map((_, at) => (at === 9 ? 1 : 0));
    const matrices = (...list: Matrix4[]) => server.upload(encodeMatrices(list.map(({ elements }) => elements)));
    const shift = (x: number, y: number) => new Matrix4().makeTranslation(x, y, 0);
    await client.apply([
        ...thing("leg", {
            type: "mesh",
            geometry: await server.upload(
                encodeGeometry({ ...strip, weights, joints: Array.from({ length: 24 }, (_, at) => at % 2) }),
            ),
            joints: [replica.get("hip").id, replica.get("knee").id],
            inverse_binds: await matrices(shift(0, 0), shift(0, -1)),
        }),
        ...thing(
            "blob",
            {
                type: "mesh",
                morph_weights: [0, 0.3],
                geometry: await server.upload(
                    encodeGeometry({ ...strip, morph_targets: [{ positions: strip.positions }, { positions: bulge }] }),
                ),
            },
            { position: [-0.7, -1, 0] },
        ),
        ...thing(
            "herd",
            {
                type: "mesh",
                size: [0.5, 0.5, 0.5],
                instances: await matrices(
                    shift(0, -1),
                    shift(0, 0),
                    shift(0, 1).multiply(new Matrix4().makeScale(-1, 1, 1)),
                ),
            },
            { position: [2.2, 0, 0] },
        ),
    ]);
    const { matchesServer } = await follow(t, client);
    await matchesServer();
    await client.apply([
        { op: "rotate", node: "knee", axis: [0, 0, 1], degrees: 50 },
        { op: "set_entity", node: "blob", value: { type: "mesh", morph_weights: [0.2, 1] } },
        { op: "set", node: "herd", scale: [-1, 1.5, 1], position: [2.6, 0, 0] },
    ]);
    await matchesServer();
    await client.apply([{ op: "destroy", node: "knee" }]);
    await matchesServer();
});

test("sprites are drawn over meshes, in draw order", async (t) => {
    const client = await studio.scene(t, camera());
    const texture = await client.server.upload(quarters);
    await client.apply([
        ...thing("wall", { type: "mesh", size: [1, 3, 1] }, { position: [0, 0, 1] }),
        ...thing("card", { type: "sprite", color: [1, 0.2, 0.2, 0.8] }, { size: [2, 2], position: [-1.5, -1, 0] }),
        ...thing(
            "behind",
            { type: "sprite", color: [0.2, 1, 0.2] },
            { parent: "card", z_order: -1, size: [2, 1], position: [1, 0.5, 0] },
        ),
        ...thing(
            "badge",
            { type: "sprite", texture, region_origin: [0.25, 0], region_size: [0.75, 1] },
            { size: [2, 2], anchor: [0.5, 0.5], rotation_2d: [20, 20] },
        ),
    ]);
    const { page, matchesServer } = await follow(t, client);
    await matchesServer();
    assert.equal(await page.evaluate(() => plain.pick(0, 0)), client.replica.get("badge").id);
    await client.apply([{ op: "set", node: "badge", z_order: -2 }]);
    await matchesServer();
    assert.equal(await page.evaluate(() => plain.pick(0, 0)), client.replica.get("card").id);
});

test("particles are the server's, in each mode and space, after steps, a leap and a pause", async (t) => {
    const common = {
        type: "emitter",
        max_particles: 150,
        lifespan: { base: 1.5, variance: 0.7 },
        start_size: { base: 0.3, variance: 0.1 },
        end_size: 0.15,
        start_color: { base: [0.6, 0.6, 0.6, 1], variance: [0.6, 0.6, 0.6, 0] },
        offset: { base: [0, 0, 0], variance: [0.2, 0.2, 0.5] },
    } as const;
    const client = await studio.scene(t, [
        ...camera(),
        { op: "create", name: "cart", position: [-1.5, -1, 0], scale: [1.2, 1, 1] },
        ...thing(
            "fountain",
            {
                ...common,
                seed: 4_000_000_000,
                space: "parent",
                direction: { base: [0, 1, 0], variance: [0.6, 0, 0.6] },
                speed: { base: 3, variance: 1 },
                gravity: [0, -3, 0],
                radial_acceleration: { base: 0.3, variance: 1 },
                tangential_acceleration: -0.5,
            },
            { parent: "cart" },
        ),
        ...thing(
            "whirl",
            {
                ...common,
                seed: 7,
                space: "local",
                mode: "radius",
                rate: 70,
                angle: { base: 0, variance: 180 },
                degrees_per_second: { base: 90, variance: 40 },
                start_radius: 1.2,
                end_radius: 0.1,
            },
            { position: [1.5, 0, 0] },
        ),
        ...thing(
            "burst",
            { ...common, rate: 100, duration: 0.3, direction: { base: [0, 0, 0], variance: [1, 1, 0] } },
            { position: [0, 1, 0] },
        ),
    ]);
    const { matchesServer } = await follow(t, client);
    await client.step({ dt: 0.07, ticks: 11 });
    await matchesServer(0.001);
    await client.apply([
        { op: "pause", node: "whirl" },
        { op: "translate", node: "cart", by: [0.4, 0, 0] },
    ]);
    await client.step({ dt: 1000 });
    await matchesServer(0.001);
});
