import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import {
    decodeGeometry,
    decodeMatrices,
    decodeSurface,
    encodeGeometry,
    encodeMatrices,
    encodeSurface,
} from "../src/node.js";
import { assertEqualsServer } from "./support/compare.js";
import { identity, redPng, triangle } from "./support/fixtures.js";
import { paths, withDaemon } from "./support/lab.js";

withDaemon("content", (test) => {
    test("assets are encoded and decoded as the server does it", async ({ server }) => {
        const image = await server.upload(redPng);
        assert.equal(image, createHash("sha256").update(redPng).digest("hex"));
        const both = async (kind: string, body: object, bytes: Uint8Array) => {
            const { id } = await server.http.json<{ id: string }>("POST", `assets/${kind}`, { body });
            return [await server.download(id), await server.download(await server.upload(bytes))];
        };

        const geometry = {
            ...triangle,
            topology: "points",
            uv0: [
                [0, 0],
                [1, 0],
                [0, 1],
            ],
            indices: [2, 1, 0],
            morph_targets: [triangle],
            point_size: 3,
        } as const;
        const geometries = (await both("geometry", geometry, encodeGeometry(geometry))).map(decodeGeometry);
        assert.deepEqual(geometries[0], geometries[1]);
        assert.deepEqual(geometries[0].morph_targets[0].positions, Float32Array.from(triangle.positions.flat()));

        const surface = { normal_texture: { image, wrap_u: "mirror" }, normal_scale: 0, alpha_mode: "mask" } as const;
        const surfaces = (await both("surface", surface, encodeSurface(surface))).map(decodeSurface);
        assert.deepEqual(surfaces[0], surfaces[1]);
        const { normal_texture, normal_scale, emissive, base_color_texture } = surfaces[0];
        assert.deepEqual(
            [normal_texture?.scale, normal_scale, emissive, base_color_texture],
            [[1, 1], 0, [0, 0, 0], undefined],
        );

        const matrices = await both("matrices", { matrices: [identity] }, encodeMatrices(Float32Array.from(identity)));
        assert.deepEqual(
            matrices.map((bytes) => [...decodeMatrices(bytes)]),
            [identity, identity],
        );

        await assert.rejects(server.upload(encodeGeometry({ ...triangle, indices: [0, 1, 3] })), {
            code: "invalid_argument",
        });
        await assert.rejects(server.download("0".repeat(64)), { code: "not_found" });
    });

    test("a model with a side file is imported and exported", async (lab) => {
        const client = await lab.join();
        const gltf = {
            asset: { version: "2.0" },
            scenes: [{ nodes: [0] }],
            nodes: [{ name: "sail", mesh: 0, translation: [0, 0, -2] }],
            meshes: [{ primitives: [{ attributes: { POSITION: 0 } }] }],
            accessors: [{ bufferView: 0, componentType: 5126, count: 3, type: "VEC3", min: [0, 0, 0], max: [1, 1, 0] }],
            bufferViews: [{ buffer: 0, byteLength: 36 }],
            buffers: [{ uri: "sail.bin", byteLength: 36 }],
        };
        const files = { "sail.bin": new Uint8Array(Float32Array.from(triangle.positions.flat()).buffer) };
        const { created, warnings } = await client.importModel(Buffer.from(JSON.stringify(gltf)), {
            name: "boat",
            files,
        });
        assert.deepEqual(
            [paths(client), created[0], warnings],
            [["/boat", "/boat/sail"], client.replica.get("boat").id, []],
        );

        const { glb } = await client.exportModel("sail");
        await client.importModel(glb, { parent: "boat", name: "spare" });
        const spare = client.replica.get("/boat/spare/sail");
        const [mesh] = spare.entities;
        assert.ok(mesh.type === "mesh");
        assert.deepEqual(
            [...decodeGeometry(await client.server.download(mesh.geometry)).positions],
            triangle.positions.flat(),
        );
        assert.deepEqual(spare.world_position, [0, 0, -2]);
        await assert.rejects(client.importModel(redPng), { name: "DioramaError" });
    });

    test("rays and boxes find nodes", async (lab) => {
        const client = await lab.join();
        const { created, entities } = await client.apply([
            { op: "create", name: "crate" },
            { op: "attach", node: "crate", entity: { type: "mesh" } },
        ]);
        const hit = await client.pick([0.25, 0, 5], [0, 0, -1]);
        assert.deepEqual(
            [hit?.node, hit?.entity, hit?.distance, hit?.position, hit?.normal[2]],
            [created[0], entities[0], 4.5, [0.25, 0, 0.5], 1],
        );
        const found = await client.query({ rays: [{ origin: [9, 9, 9] }], box: { min: [0, 0, 0], max: [1, 1, 1] } });
        assert.deepEqual(found, { revision: 1, hits: [null], nodes: created });
    });

    test("history is listed and compared and restored", async (lab) => {
        const client = await lab.join({ user: "ada" });
        const { history } = client;
        await client.apply([{ op: "create", name: "tower" }]);
        assert.equal((await history.createVersion("as built / 1")).revision, 1);
        await client.apply([{ op: "destroy", node: "tower" }]);

        assert.deepEqual(
            (await history.versions()).map(({ name }) => name),
            ["as built / 1"],
        );
        assert.equal((await history.nodes("as built / 1")).nodes[0].name, "tower");
        assert.equal((await history.diff(1)).destroyed[0].name, "tower");
        await history.restore("as built / 1");
        await assertEqualsServer(lab, client);
        assert.deepEqual(paths(client), ["/tower"]);
        const { entries, more } = await history.list({ limit: 2 });
        assert.deepEqual(
            [entries.map(({ revision, author }) => `${revision} ${author}`), more],
            [["3 ada", "2 ada"], true],
        );

        await history.fork("ruin", 2);
        assert.deepEqual(paths(await lab.join({ scene: "ruin" })), []);
        await history.deleteVersion("as built / 1");
        await assert.rejects(history.restore("as built / 1"), { code: "not_found" });
    });
});
