// A scene of 100,000 nodes. The test counts work, and reports the times without judging them.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Command } from "../../src/node.js";
import { EditorPage } from "./support/editor-page.js";
import { Studio, until } from "./support/studio.js";

const studio = await Studio.start();
const count = 100_000;
const side = 400;

declare const work: { draws: number; uploadedBytes: number; frameMs: number };

/** It runs in the page. */
function countWork(): void {
    Object.assign(globalThis, { work: { draws: 0, uploadedBytes: 0, frameMs: 0 } });
    const calls = WebGL2RenderingContext.prototype as unknown as Record<string, (...given: unknown[]) => unknown>;
    const watch = (name: string, note: (given: unknown[]) => void) => {
        const original = calls[name];
        calls[name] = function (...given) {
            note(given);
            return original.apply(this, given);
        };
    };
    for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"])
        watch(name, () => ++work.draws);
    watch("bufferData", ([, data]) => (work.uploadedBytes += (data as Float32Array).byteLength));
    watch(
        "bufferSubData",
        ([, , data, , length]) => (work.uploadedBytes += 4 * Number(length ?? (data as Float32Array).length)),
    );
    const request = requestAnimationFrame;
    globalThis.requestAnimationFrame = (draw) =>
        request((time) => {
            const start = performance.now();
            draw(time);
            work.frameMs = Math.max(work.frameMs, performance.now() - start);
        });
}

test("100,000 meshes take few draw calls and rows, and an edit uploads little", async (t) => {
    const client = await studio.scene(t, [], { in_memory: true });
    const first = await client.mintIds(count);
    const ids = Array.from({ length: count }, (_, at) => first + at);
    const positions = new Float32Array(ids.flatMap((_, at) => [at % side, 0, Math.floor(at / side)]));
    await client.apply([{ op: "create_many", ids, positions, names: ids.map((_, at) => `tile ${at}`) }]);
    await client.apply(
        ids.map((node): Command => ({
            op: "attach",
            node,
            entity: { type: "mesh", shape: "plane", size: [0.8, 1, 0.8] },
        })),
    );

    const editor = new EditorPage(await studio.page(t), client);
    const { page } = editor;
    await page.addInitScript(countWork);
    const measure = async (what: string, act: () => Promise<unknown>) => {
        const start = performance.now();
        await act();
        await editor.settled();
        const done = await page.evaluate(
            () => [{ ...work }, Object.assign(work, { draws: 0, uploadedBytes: 0, frameMs: 0 })][0],
        );
        const times = `${Math.round(performance.now() - start)} ms, of which ${done.frameMs.toFixed(1)} ms in the slowest frame's script`;
        t.diagnostic(`${what}: ${times}; ${done.draws} draw calls, ${done.uploadedBytes} bytes uploaded`);
        return done;
    };

    const opening = await measure("open", () => page.goto(`${studio.daemon.url}/#scene=${client.scene}`));
    assert(opening.uploadedBytes > 64 * count);
    await editor.shows("100,000 nodes");
    const scrolling = await measure("scroll to the end", async () => {
        await page.getByRole("tree").evaluate((tree) => (tree.scrollTop = tree.scrollHeight));
        await editor.row("tile 99999").waitFor();
    });
    assert.equal(scrolling.draws, 0);
    assert((await editor.rows.count()) < 50);

    const turning = await measure("turn the camera", () => editor.viewport.press("7"));
    assert(turning.draws > 0 && turning.draws < 150);
    assert.equal(turning.uploadedBytes, 0);

    await measure("search", async () => {
        await editor.field("Search nodes").fill("tile 54321");
        await editor.shows("1 of 100,000 nodes");
    });
    await measure("select", () => editor.select("tile 54321"));
    const moving = await measure("move one node", async () => {
        await editor.enter("Position Y", "9");
        await until(client, () => client.replica.get(first + 54321).position[1] === 9);
    });
    assert(moving.uploadedBytes > 0 && moving.uploadedBytes < opening.uploadedBytes / 20);

    const shifting = await measure("move every node from elsewhere", async () => {
        await client.apply([{ op: "set_many", nodes: ids, positions: positions.map((part) => part + 2) }]);
        await editor.hasValue("Position Y", "2");
    });
    assert(shifting.uploadedBytes > 64 * count && shifting.draws < 150);
});
