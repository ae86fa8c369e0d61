import assert from "node:assert/strict";
import { connect, DioramaError, type Command } from "../src/node.js";
import { assertEqualsServer } from "./support/compare.js";
import { gather, paths, until, untilState, withDaemon } from "./support/lab.js";

const create: Command = { op: "create", name: "ball" };
const nudge: Command = { op: "translate", node: "ball", by: [1, 0, 0] };

withDaemon("a connection", (test) => {
    test("fails at once with the cause", async (lab) => {
        const [, proxy] = await lab.joinByProxy();
        proxy.close();
        await assert.rejects(lab.join({ server: proxy.url }), {
            code: "unavailable",
            message: /cannot connect to ws:/,
        });
        await assert.rejects(
            lab.join({ scene: "missing" }),
            (error) => error instanceof DioramaError && error.code === "not_found",
        );
        await assert.rejects(lab.join({ view: ["missing"] }), { code: "not_found" });
        await assert.rejects(lab.join({ scene: "" }), { code: "invalid_argument", field: "scene" });
        await assert.rejects(lab.join({ encoding: "tiny" as never }), { code: "invalid_argument", field: "encoding" });
        await assert.rejects(connect({ server: "ftp://127.0.0.1", scene: "a" }), { code: "invalid_argument" });
    });

    test("that is read-only follows the scene and cannot write", async (lab) => {
        const reader = await lab.join({ readOnly: true });
        await assert.rejects(reader.apply([create]), { code: "forbidden" });
        await lab.post([create]);
        await reader.sync();
        assert.deepEqual([reader.role, paths(reader)], ["viewer", ["/ball"]]);
    });

    test("creates and lists and deletes scenes", async (lab) => {
        const plain = await lab.join({ scene: "plain", create: true, server: lab.daemon.url.replace("http", "ws") });
        assert.deepEqual(plain.settings, { clock: "realtime", tick_rate: 60, in_memory: false });
        const client = await lab.join({ scene: "made", create: { clock: "manual", tick_rate: 10 } });
        const listed = async () => (await client.server.listScenes()).find(({ name }) => name === "made");
        assert.deepEqual(await listed(), { name: "made", clock: "manual", tick_rate: 10, in_memory: false });
        await lab.server.deleteScene("made");
        await untilState(client, "closed");
        await assert.rejects(client.apply([create]), { code: "not_found" });
        assert.equal(await listed(), undefined);
        await assert.rejects(lab.server.deleteScene(".."), { code: "invalid_argument" });
    });

    test("resumes with no snapshot and gets the events that it missed", async (lab) => {
        const [client, proxy] = await lab.joinByProxy();
        await client.apply([create]);
        const [statuses, events] = [gather(client, "connection"), gather(client, "event")];
        const snapshots = await lab.metric("snapshots_sent_total");
        proxy.unplug();
        await untilState(client, "connecting");
        await lab.post([nudge, { op: "emit", name: "meanwhile" }]);
        proxy.resume();
        await assertEqualsServer(lab, client);
        assert.equal(await lab.metric("snapshots_sent_total"), snapshots);
        assert.deepEqual(
            events.map(({ name }) => name),
            ["meanwhile"],
        );
        assert.deepEqual(
            statuses.map(({ state, reason }) => [state, reason?.code]),
            [
                ["connecting", "unavailable"],
                ["connected", undefined],
            ],
        );
    });

    test("applies a batch once whether it or its answer was lost", async (lab) => {
        const [client, proxy] = await lab.joinByProxy();
        const witness = await lab.join();
        await client.apply([create]);
        proxy.stall("down");
        const answerLost = client.apply([nudge, { op: "create" }]);
        await until(witness, "update", () => witness.replica.size === 2);
        proxy.stall("up");
        const batchLost = client.apply([nudge]);
        proxy.unplug();
        await untilState(client, "connecting");
        const neverSent = client.apply([nudge]);
        proxy.resume();

        const receipts = await Promise.all([answerLost, batchLost, neverSent]);
        assert.deepEqual(
            receipts.map(({ revision }) => revision),
            [2, 3, 4],
        );
        assert.deepEqual(receipts[0].created, [witness.replica.nodes()[1].id]);
        assert.deepEqual(client.replica.get("ball").position, [3, 0, 0]);
    });

    test("applies each batch once across a crash", async (lab) => {
        const client = await lab.join();
        await client.apply([create]);
        const [ball, missed] = [client.replica.get("ball"), gather(client, "eventsMissed")];
        const nudges = Array.from({ length: 300 }, () => client.apply([nudge], { commit: "applied" }));
        await nudges[20];
        await lab.daemon.kill();
        await lab.daemon.restart();
        await client.flush();
        await assertEqualsServer(lab, client);
        assert.deepEqual([ball.exists, ball.position, missed.length], [true, [300, 0, 0], 1]);
    });

    test(
        "holds back more batches than the server remembers",
        async (lab) => {
            const [client, proxy] = await lab.joinByProxy({ subscribe: false });
            const witness = await lab.join();
            await client.apply([create]);
            proxy.stall("down");
            const nudges = Array.from({ length: 5000 }, () => client.apply([nudge]));
            await until(witness, "update", () => witness.replica.revision > 4096);
            proxy.cut();
            await Promise.all(nudges);
            await witness.sync();
            assert.deepEqual(witness.replica.get("ball").position, [5000, 0, 0]);
        },
        { in_memory: true },
    );

    test("never repeats a step or a transient batch", async (lab) => {
        const [client, proxy] = await lab.joinByProxy();
        await client.apply([create]);
        const place = (x: number) =>
            client.apply([{ op: "set", node: "ball", position: [x, 0, 0] }], { commit: "transient" });
        await place(1);
        proxy.stall("up");
        const lost = [place(2), client.step()];
        proxy.unplug();
        await Promise.all(lost.map((promise) => assert.rejects(promise, { code: "expired" })));
        await assert.rejects(place(3), { code: "unavailable" });
        proxy.resume();
        await client.sync();
        assert.deepEqual([client.replica.get("ball").position, client.replica.clock.time], [[1, 0, 0], 0]);
    });

    test("gives up its batches when the scene has been replaced", async (lab) => {
        const [client, proxy] = await lab.joinByProxy();
        await client.apply([create]);
        proxy.unplug();
        await untilState(client, "connecting");
        const waiting = assert.rejects(client.apply([{ op: "create", name: "late" }], { optimistic: true }), {
            code: "expired",
        });
        await lab.server.deleteScene(lab.scene);
        await lab.server.createScene(lab.scene);
        await lab.post([{ op: "create", name: "stranger" }]);
        proxy.resume();
        await waiting;
        await client.apply([{ op: "create", id: client.mintId(), name: "mine" }]);
        assert.deepEqual(paths(client), ["/stranger", "/mine"]);
    });

    test("closes when told to or when it may not reconnect", async (lab) => {
        const [once, proxy] = await lab.joinByProxy({ reconnect: false });
        proxy.cut();
        await untilState(once, "closed");
        assert.equal(once.status.reason?.code, "unavailable");

        const client = await lab.join();
        const [batch, sync] = [client.apply([create]), client.sync()];
        client.close();
        await Promise.all([assert.rejects(batch, { code: "expired" }), assert.rejects(sync, { code: "unavailable" })]);
        await client.flush();
        assert.deepEqual(client.status, { state: "closed", reason: undefined });
    });

    test(
        "does not wait for a tick or for its rate",
        async (lab) => {
            const client = await lab.join({ rate: 0.01 });
            await client.apply([create]);
            // At one for each tick, these would outlast the test's time.
            for (let count = 0; count < 10; ++count) await client.apply([nudge]);
            assert.deepEqual(client.replica.get("ball").position, [10, 0, 0]);
        },
        { clock: "realtime", tick_rate: 0.1 },
    );

    test("mints more ids than its first grant", async (lab) => {
        const [client, proxy] = await lab.joinByProxy();
        const before = client.mintId();
        proxy.cut();
        const many = await client.mintIds(3_000_000);
        const ids = [before, client.mintId(), many, many + 2_999_999];
        assert.deepEqual((await client.apply([{ op: "create_many", ids }])).created, ids);
        await assert.rejects(client.mintIds(0.5), { code: "invalid_argument" });
    });
});
