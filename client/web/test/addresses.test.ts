// Two proxies to one daemon stand for a cluster's daemons.
import assert from "node:assert/strict";
import { test as plainTest } from "node:test";
import { Rotation } from "../src/link/rotation.js";
import { Server } from "../src/node.js";
import { assertEqualsServer } from "./support/compare.js";
import { paths, until, withDaemon } from "./support/lab.js";

plainTest("an address has its scheme's port, and a list may have blanks and empty places", () => {
    const spelled = (server: string | string[]) => new Server({ server }).address;
    assert.equal(spelled("a,tcp://b,[::1]"), "http://a:7400,http://b:7400,http://[::1]:7400");
    assert.equal(spelled([",ws://a/v1/ws, wss://b:2/under ,", "c:80\r\n"]), "http://a,https://b:2/under,http://c");
    for (const bad of ["", " , ", [], "a:1,b:x", "unix:/run/socket"]) {
        assert.throws(() => spelled(bad), { code: "invalid_argument", message: /is not a server address/ });
    }
});

plainTest("addresses take turns, and a silent one is passed over for a while", () => {
    const rotation = new Rotation(["a", "b", "c"].map((host) => new URL(`http://${host}`)));
    const next = (now: number, count: number) =>
        Array.from({ length: count }, () => `${rotation.next(now).host}${(rotation.patienceMs ?? 0) / 1000}`).join("");
    assert.equal(next(0, 4), "a3b3c3a3");
    rotation.noteSilence(0);
    assert.equal(next(0, 4), "b3c3b3c3");
    assert.equal(next(10_000, 3), "a6b3c3");
    for (const expected of ["a3", "b3", "c3", "a6", "b6", "c6", "a12"]) {
        assert.equal(next(70_000, 1), expected);
        rotation.noteSilence(70_000);
    }
});

withDaemon("a client with several addresses", (test) => {
    test("goes on to the next at first, and names each that failed", async (lab) => {
        const [first, second] = [await lab.proxy(), await lab.proxy()];
        const server = `${first.url}, ${second.url}`;
        first.close();
        const client = await lab.join({ server });
        assert.equal((await client.server.createScene("second")).created, true);
        await assert.rejects(lab.join({ server, scene: "missing" }), { code: "not_found" });

        second.close();
        const message = new RegExp([first, second].map(({ url }) => new URL(url).host).join(".*"));
        await assert.rejects(lab.join({ server }), { code: "unavailable", message });
        await assert.rejects(new Server({ server }).listScenes(), { code: "unavailable", message });
    });

    test("leaves one that freezes, and its writes apply once", async (lab) => {
        const [first, second] = [await lab.proxy(), await lab.proxy()];
        const client = await lab.join({ server: [first.url, second.url] });
        await client.apply([{ op: "create", name: "arm" }]);
        first.stall("down");
        const [receipt] = await Promise.all([client.apply([{ op: "create" }]), client.history.createVersion("v", 1)]);
        assert.deepEqual([receipt.revision, await lab.metric("batches_repeated_total")], [2, 1]);
        await assertEqualsServer(lab, client);
    });

    test("repeats an HTTP read whose answer was lost, and never a write", async (lab) => {
        const [first, second] = [await lab.proxy(), await lab.proxy()];
        const client = await lab.join();
        await client.apply([{ op: "create", name: "arm" }]);
        await client.apply([{ op: "create", name: "leg" }]);
        const { history } = await lab.join({ server: [first.url, second.url], subscribe: false });
        first.loseAnswersTo = "/v1/scenes/";
        await assert.rejects(history.restore(1), { code: "unavailable" });
        await until(client, "update", () => paths(client).length === 1);
        assert.deepEqual(
            (await history.list()).entries.map(({ revision }) => revision),
            [3, 2, 1],
        );
    });
});
