import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "../src/node.js";
import { Daemon, viewHash } from "../src/testkit/index.js";
import { Cluster, ownerOf } from "./support/cluster.js";
import { newFolder } from "./support/daemon.js";

test("clients work through other daemons, and outlive a dead owner and a frozen daemon", async (t) => {
    const cluster = await Cluster.start();
    t.after(() => cluster.stop());
    // While it is alone, the first must own the scene.
    const owner = await cluster.add();
    const first = await owner.connect("lab");
    t.after(() => first.close());
    await first.apply([{ op: "create", name: "ball" }]);
    const [near, far] = [await cluster.add(), await cluster.add()];
    const writer = await connect({ scene: "lab", server: [near.url, far.url, owner.url] });
    const reader = await connect({ scene: "lab", server: [owner.url, far.url, near.url] });
    t.after(() => [writer, reader].forEach((client) => client.close()));
    assert.equal(await ownerOf("lab", near), owner.url);

    const nudge = () => writer.apply([{ op: "translate", node: "ball", by: [1, 0, 0] }]);
    const nudgeThrough = async (mishap: () => unknown) => {
        await Promise.all(Array.from({ length: 21 }, (_, step) => (step === 10 ? mishap() : nudge())));
        await reader.sync();
        return reader.replica.get("ball").position[0];
    };
    assert.equal(await nudgeThrough(() => owner.kill()), 20);
    assert.equal(await nudgeThrough(() => process.kill(near.pid, "SIGSTOP")), 40);
    assert.equal((await writer.history.createVersion("afterwards")).revision, reader.replica.revision);
    assert.equal(viewHash(reader.replica), (await far.hash("lab")).hash);
});

test("a client comes back to the daemon that passed it on to an owner which froze", async (t) => {
    const cluster = await Cluster.start();
    t.after(() => cluster.stop());
    const owner = await cluster.add();
    await owner.request("PUT", "/v1/scenes/lab", {});
    const near = await cluster.add("--lease", "600");
    // The next address could be the owner's, which would cost a wait. This one has no such scene, and ends the client.
    const stranger = await Daemon.start({ data: newFolder() });
    t.after(() => stranger.kill());
    const writer = await connect({ scene: "lab", server: [near.url, stranger.url] });
    t.after(() => writer.close());

    process.kill(owner.pid, "SIGSTOP");
    await writer.apply([{ op: "create", name: "after" }]);
    assert.equal(writer.replica.get("after").name, "after");
    assert.equal(await ownerOf("lab", near), near.url);
});
