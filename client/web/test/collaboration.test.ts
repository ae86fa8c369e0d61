import assert from "node:assert/strict";
import type { Client, Command } from "../src/node.js";
import { gather, paths, until, untilState, withDaemon, type Lab } from "./support/lab.js";

const place = (x: number): Command => ({ op: "set", node: "ball", position: [x, 0, 0] });
const xOf = (client: Client) => client.replica.get("ball").position[0];
const names = (client: Client) =>
    client.roster.participants
        .map(({ presence }) => presence.name)
        .sort()
        .join();

async function adaAndBob(lab: Lab) {
    await lab.post([{ op: "ensure", path: "/box/ball" }]);
    const [ada, proxy] = await lab.joinByProxy({ user: "ada" });
    return { ada, proxy, bob: await lab.join({ user: "bob" }) };
}

withDaemon("collaboration", (test) => {
    test("a precondition names the change that broke it", async (lab) => {
        const { ada, bob } = await adaAndBob(lab);
        const unchanged_since = ada.replica.revision;
        const { revision } = await bob.apply([place(1)]);
        await ada.apply([{ op: "expect", node: "ball", unchanged_since, properties: ["scale"] }]);
        await assert.rejects(
            ada.apply([{ op: "expect", node: "ball", unchanged_since }, place(2)], { optimistic: true }),
            {
                code: "conflict",
                obstacle: {
                    node: ada.replica.get("ball").id,
                    property: "position",
                    value: [1, 0, 0],
                    user: "bob",
                    revision,
                },
            },
        );
        assert.equal(xOf(ada), 1);
    });

    test("undo reverts one's own step and leaves what others changed since", async (lab) => {
        const { ada, bob } = await adaAndBob(lab);
        await assert.rejects(ada.undo(), { code: "conflict" });
        await ada.apply([place(1), { op: "set", node: "ball", visible: false }]);
        await bob.apply([place(2)]);
        const { skipped } = await ada.undo();
        assert.deepEqual(
            skipped.map(({ property, user }) => [property, user]),
            [["position", "bob"]],
        );
        assert.deepEqual([xOf(ada), ada.replica.get("ball").visible], [2, true]);
        await ada.redo();
        assert.equal(ada.replica.get("ball").visible, false);
    });

    test("a gesture is one step to undo", async (lab) => {
        const { ada } = await adaAndBob(lab);
        for (const start of [10, 20]) {
            const gesture = ada.newGesture();
            for (const x of [1, 2])
                await ada.apply([place(start + x)], { gesture, commit: "transient", optimistic: true });
            await ada.apply([place(start + 3)], { gesture });
        }
        await ada.undo();
        assert.equal(xOf(ada), 13);
        await ada.undo();
        assert.equal(xOf(ada), 0);
    });

    test("a lock keeps others out until it is released", async (lab) => {
        const { ada, bob } = await adaAndBob(lab);
        const lock = await ada.lock("box");
        assert.equal(await ada.lock(lock.node), lock);
        await until(bob, "roster", () => bob.roster.locks.length === 1);
        assert.deepEqual(
            bob.roster.locks.map(({ node, user, connection }) => [node, user, connection]),
            [[lock.node, "ada", ada.connection]],
        );
        await assert.rejects(
            bob.apply([place(1)]),
            (error: { code: string; obstacle: { user: string } }) =>
                error.code === "locked" && error.obstacle.user === "ada",
        );
        await assert.rejects(bob.lock("ball"), { code: "locked" });
        await ada.apply([place(2)]);

        await lock.release();
        await lock.release();
        assert.equal(await lock.ended, undefined);
        await bob.apply([place(3)]);
    });

    test("a lock is renewed past its term", async (lab) => {
        const { ada, bob } = await adaAndBob(lab);
        await ada.lock("ball", { seconds: 4 });
        // A later lock that nobody renews shows when the term has passed.
        const [idler, proxy] = await lab.joinByProxy();
        await lab.post([{ op: "create", name: "clock" }]);
        const idle = await idler.lock("clock", { seconds: 4.1 });
        proxy.stall("up");
        const listed = () => bob.roster.locks.some(({ node }) => node === idle.node);
        await until(bob, "roster", listed);
        await until(bob, "roster", () => !listed());
        await assert.rejects(bob.apply([place(1)]), { code: "locked" });

        // The renewal that was held up does not take the lock back.
        proxy.resume();
        assert.equal((await idle.ended)?.code, "expired");
        await idler.sync();
        await bob.apply([{ op: "destroy", node: "clock" }]);
    });

    test("a lock is lost with its connection and is not taken again", async (lab) => {
        const { ada, proxy, bob } = await adaAndBob(lab);
        const lock = await ada.lock("ball");
        await until(bob, "roster", () => bob.roster.locks.length === 1);
        assert.equal(lock.held, true);
        proxy.cut();
        assert.deepEqual([(await lock.ended)?.code, lock.held], ["unavailable", false]);
        await until(bob, "roster", () => bob.roster.locks.length === 0);
        await ada.sync();
        await bob.apply([place(1)]);
    });

    test("a lock that is broken is not taken again", async (lab) => {
        const { ada, bob } = await adaAndBob(lab);
        const lock = await ada.lock("ball");
        await bob.breakLock("ball");
        assert.equal((await lock.ended)?.code, "expired");
        await bob.apply([place(1)]);
    });

    test("presence shows the latest and returns after a reconnect", async (lab) => {
        const { ada, proxy, bob } = await adaAndBob(lab);
        const rosters = gather(bob, "roster");
        const viewpoint = { position: [1, 2, 3], orientation: [0, 0, 0, 1], scale: [1, 1, 1] } as const;
        const presence = {
            name: "Ada",
            color: [1, 0, 0, 1],
            selection: [ada.replica.get("ball").id],
            viewpoint,
            data: { tool: 0 },
        } as const;
        for (let count = 0; count < 1000; ++count) ada.setPresence({ name: `draft ${count}` });
        ada.setPresence(presence);
        await until(bob, "roster", () => names(bob) === "Ada");
        assert.deepEqual(rosters.at(-1)?.participants, [{ connection: ada.connection, user: "ada", presence }]);

        assert.throws(() => ada.setPresence({ data: "x".repeat(5000) }), { code: "limit_exceeded", field: "data" });
        assert.throws(() => ada.setPresence({ viewpoint: { position: [0, 0] } as never }), {
            code: "invalid_argument",
        });
        proxy.unplug();
        await until(bob, "roster", () => names(bob) === "");
        bob.setPresence({ name: "Bob" });
        proxy.resume();
        await until(ada, "roster", () => names(ada) === "Ada,Bob");
        ada.setPresence(null);
        await until(ada, "roster", () => names(ada) === "Bob");
    });

    test("a tied node ends with its connection", async (lab) => {
        const { ada, bob } = await adaAndBob(lab);
        const id = ada.mintId();
        await ada.apply([
            { op: "create", id, name: "cursor" },
            { op: "tie", node: id },
        ]);
        await until(bob, "update", () => bob.replica.find(id));
        ada.close();
        await untilState(ada, "closed");
        await until(bob, "update", () => !bob.replica.find(id));
        assert.deepEqual(paths(bob), ["/box", "/box/ball"]);
    });
});
