import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import type { Command, Picture, ShotInput } from "../src/node.js";
import { withDaemon } from "./support/lab.js";

const stage: Command[] = [
    { op: "create", name: "wall" },
    {
        op: "attach",
        node: "wall",
        entity: { type: "mesh", size: [9, 9, 1], material: { color: [1, 0, 0], unlit: true } },
    },
    { op: "create", name: "eye", position: [0, 0, 3] },
];
const paintGreen: Command = { op: "set_entity", node: "wall", value: { type: "mesh", material: { color: [0, 1, 0] } } };
const shot: ShotInput = {
    camera: "eye",
    width: 8,
    height: 8,
    shadows: false,
    images: [{ format: "raw" }, { output: "depth", format: "raw" }],
};
const colourOf = (picture: Picture) => [...picture.images[0].data.subarray(0, 3)];

withDaemon("frames", (test) => {
    test("a render shows the batch that goes with it", async (lab) => {
        const client = await lab.join();
        void client.apply(stage);
        assert.deepEqual(colourOf((await client.render([shot])).pictures[0]), [255, 0, 0]);
        const { revision, pictures } = await client.render([shot], { batch: [paintGreen] });
        assert.deepEqual([revision, client.replica.revision, colourOf(pictures[0])], [2, 2, [0, 255, 0]]);
        assert.ok(Math.abs(new Float32Array(pictures[0].images[1].data.buffer)[0] - 2.5) < 1e-3);
        assert.equal(pictures[0].camera_to_world[14], 3);
        assert.deepEqual(colourOf((await client.render([shot], { atLeast: revision })).pictures[0]), [0, 255, 0]);
        await assert.rejects(client.render([shot], { batch: [{ op: "destroy", node: "missing" }] }), {
            code: "not_found",
        });
        await assert.rejects(client.render([{ width: 100_000 }], { batch: [paintGreen] }), { code: "limit_exceeded" });
        await client.flush();
    });

    test("a stream follows changes and new aims and reconnects", async (lab) => {
        const [client, proxy] = await lab.joinByProxy();
        await client.apply(stage);
        const news = new EventEmitter();
        const frames = on(news, "frame");
        const next = async () => ((await frames.next()).value as [Picture])[0];
        const stream = client.watchFrames(shot, (picture) => void news.emit("frame", picture));
        assert.deepEqual(colourOf(await next()), [255, 0, 0]);
        await client.apply([paintGreen]);
        assert.deepEqual(colourOf(await next()), [0, 255, 0]);

        for (let width = 9; width <= 40; ++width) stream.aim({ ...shot, width });
        const first = await next();
        assert.equal((first.width === 40 ? first : await next()).width, 40);
        proxy.cut();
        assert.equal((await next()).width, 40);

        await client.apply([{ op: "destroy", node: "eye" }]);
        assert.equal((await stream.ended)?.code, "not_found");
        const stopped = client.watchFrames({}, () => assert.fail());
        stopped.stop();
        assert.equal(await stopped.ended, undefined);
    });
});
