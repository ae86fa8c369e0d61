import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect as dial } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test, type TestContext } from "node:test";
import type { Command } from "../src/node.js";
import { Daemon, type DaemonOptions, viewHash } from "../src/testkit/index.js";
import { newFolder } from "./support/daemon.js";
import { bundled, repository, run } from "./support/programs.js";

async function start(t: TestContext, options?: DaemonOptions) {
    const daemon = await Daemon.start(options);
    t.after(() => daemon.stop());
    return { daemon, scene: await daemon.connect() };
}

test("time passes only when the test steps it", async (t) => {
    const { daemon, scene } = await start(t);
    await scene.apply([
        { op: "create", name: "ball" },
        { op: "run_action", node: "ball", action: { type: "move_by", value: [4, 0, 0], duration: 4 } },
    ]);
    assert.equal(await daemon.step("main", 0.5, 2), await scene.sync());
    assert.deepEqual(scene.replica.get("ball").position, [1, 0, 0]);
});

test("the documented hashes come out", async (t) => {
    const { daemon, scene } = await start(t);
    const guide = readFileSync(join(repository, "docs/testkit.md"), "utf8").split("## The hash of a view")[1];
    const [furnished, empty] = guide.match(/\b[0-9a-f]{64}\b/g) ?? [];
    assert.equal(viewHash(scene.replica), empty);
    await daemon.apply("main", JSON.parse(/```json\n(\[.*?)```/s.exec(guide)?.[1] ?? "") as Command[]);
    await scene.sync();
    assert.equal(viewHash(scene.replica), furnished);
});

test("the hash is the server's for every kind of value, and for a view", async (t) => {
    const { daemon, scene } = await start(t);
    // JavaScript would spell these numbers, and order these keys, in its own way.
    const body = `[{"op": "create", "name": "é", "metadata": {"10": 1e30, "9": 12345678901234567890, "b": 1.0}}]`;
    const headers = { "Content-Type": "application/json" };
    assert.ok((await fetch(`${daemon.url}/v1/scenes/main/commands`, { method: "POST", headers, body })).ok);
    const types = ["mesh", "sprite", "camera", "light", "emitter"] as const;
    await scene.apply([
        { op: "set", node: "é", position: [-0, 0.1, 3], skew: [1, 2], pre_matrix: scene.replica.root.world },
        { op: "ensure", path: "/é/top", node_camera: {}, z_order: -1 },
        ...types.map((type): Command => ({ op: "attach", node: "top", entity: { type } })),
        { op: "attach", node: "top", entity: { type: "emitter", rate: 3, speed: 2 } },
        { op: "attach", node: "top", entity: { type: "mesh", morph_weights: [0.1] } },
        { op: "create", name: "aside" },
    ]);
    const whole = viewHash(scene.replica);
    assert.deepEqual(await daemon.hash("main"), { revision: scene.replica.revision, hash: whole });
    await scene.setView(["top"]);
    assert.equal((await daemon.hash("main", ["top"])).hash, viewHash(scene.replica));
    assert.notEqual(viewHash(scene.replica), whole);
});

test("faults strike by chance, and each batch still applies once", async (t) => {
    const { daemon, scene } = await start(t, { faults: "split=1,delay=0.3,disconnect=0.1", faultSeed: 7 });
    let batches = 0;
    for (; batches < 5 || (await daemon.fired()).disconnect === 0; ++batches) await scene.apply([{ op: "create" }]);
    await daemon.setFaults("none");
    await scene.sync();
    const { split, stall } = await daemon.fired();
    assert.deepEqual([split > 0, stall, scene.replica.size], [true, 0, batches]);
});

test("faults strike on request, and the trace tells of it", async (t) => {
    const trace = join(newFolder(), "trace");
    const { daemon, scene } = await start(t, { trace });
    await daemon.stall("from_server");
    const receipt = scene.apply([{ op: "create", name: "once" }]);
    while ((await daemon.hash("main")).revision === 0) continue;
    assert.equal(scene.replica.size, 0);
    await daemon.disconnect();
    await daemon.release();
    assert.equal((await receipt).revision, 1);
    await daemon.resync();
    await scene.sync();
    const { disconnect, resync } = await daemon.fired();
    assert.deepEqual([disconnect, resync, scene.replica.size], [1, 1, 1]);

    await daemon.stop();
    assert.equal(scene.status.state, "closed");
    assert.deepEqual(
        readFileSync(trace, "utf8")
            .match(/(?<="type":")(Hello|Submit)/g)
            ?.join(),
        "Hello,Submit,Hello,Submit",
    );
});

test("a daemon that cannot start, or that died unasked, says so", async () => {
    const code = "unavailable";
    await assert.rejects(Daemon.start({ arguments: ["--no-such-flag"] }), { code, message: /--no-such-flag/ });
    await assert.rejects(Daemon.start({ program: join(newFolder(), "none") }), { code, message: /DIORAMA_DAEMON/ });
    const daemon = await Daemon.start();
    process.kill(daemon.pid, "SIGKILL");
    await assert.rejects(daemon.stop(), { code, message: /ended with status SIGKILL/ });
});

test("a daemon keeps no Node alive, and ends when its Node is killed", async () => {
    const program = await bundled(`
        import { Daemon } from "./src/testkit/index.ts";
        console.log((await Daemon.start()).url);
        if (process.argv[2]) process.stdin.resume();`);
    assert.match(await run(process.execPath, [program]), /^http:/);

    const node = spawn(process.execPath, [program, "stay"]);
    const [url] = (await once(createInterface(node.stdout), "line")) as [string];
    const socket = dial(Number(new URL(url).port), "127.0.0.1");
    await once(socket, "connect");
    node.kill("SIGKILL");
    await new Promise((resolve) => socket.on("error", resolve).on("close", resolve).resume());
    await assert.rejects(fetch(`${url}/healthz`));
});
