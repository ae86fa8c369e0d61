import assert from "node:assert/strict";
import { DioramaError, type Client, type Command, type SceneNode, type Update } from "../src/node.js";
import { assertEqualsServer, assertNear, largest } from "./support/compare.js";
import { gather, longTests, paths, until, withDaemon } from "./support/lab.js";
import { RandomEdits } from "./support/random.js";

/** Follows a replica by its updates alone, and returns a check that they told of everything. */
function mirror(client: Client): () => void {
    const describe = (node: SceneNode) =>
        JSON.stringify([
            node.parent?.id,
            node.name,
            node.position,
            node.orientation,
            node.scale,
            node.visible,
            node.skew,
            node.metadata,
            node.entities,
        ]);
    const all = () => new Map(client.replica.nodes(client.replica.root).map((node) => [node, describe(node)]));
    const known = all();
    let misfits = 0;
    client.on("update", ({ created, changed, destroyed, left }) => {
        for (const node of [...destroyed, ...left]) misfits += Number(!known.delete(node));
        misfits +=
            created.filter((node) => known.has(node)).length + changed.filter(({ node }) => !known.has(node)).length;
        for (const node of [...created, ...changed.map((change) => change.node)]) known.set(node, describe(node));
    });
    return () => {
        const differing = [...all()].filter(([node, text]) => known.get(node) !== text);
        assert.deepEqual([misfits, differing.length, known.size], [0, 0, client.replica.size + 1]);
    };
}

function summary({ created, changed, destroyed, left }: Update) {
    const names = (nodes: readonly SceneNode[]) => nodes.map(({ name }) => name).sort();
    const fields = changed.map(({ node, fields }) => `${node.name}: ${fields.join()}`).sort();
    return { created: names(created), changed: fields, destroyed: names(destroyed), left: names(left) };
}

const nothing = { created: [], changed: [], destroyed: [], left: [] };
const ignoreRefusal = (error: unknown) =>
    assert.ok(error instanceof DioramaError && error.command !== undefined, String(error));

withDaemon("the replica", (test) => {
    for (const [index, encoding] of (["plain", "packed", "quantised"] as const).entries()) {
        test(`equals the server after random edits, stalls and reconnects: ${encoding}`, async (lab) => {
            const random = new RandomEdits(index + 1);
            const other = await lab.join();
            const [client, proxy] = await lab.joinByProxy({ encoding });
            const checkUpdates = mirror(client);
            const batch = (author: Client) =>
                Array.from({ length: random.pick([1, 1, 3]) }, () => random.command(author));
            // The two write in turns, from replicas in known states, so that the seed alone decides the tree.
            const events = gather(other, "event");
            const glances = new RandomEdits(0);

            for (let round = 0; round < (longTests ? 200 : 12); ++round) {
                const own = [];
                const stalled = round % 3 > 0;
                await other.sync();
                if (stalled) proxy.stall("down");
                // More deltas than the window holds, so that the server must merge some.
                for (let edit = 0; edit < (round % 6 === 2 ? 100 : 20); ++edit) {
                    if (edit % 4 === 0) {
                        if (!stalled) await client.sync();
                        const name = `turn ${round} ${edit}`;
                        own.push(client.apply(batch(client), { optimistic: true }).catch(ignoreRefusal));
                        own.push(client.apply([{ op: "emit", name }]));
                        await until(other, "event", () => events.some((event) => event.name === name));
                    }
                    await other.apply(batch(other), { commit: "applied" }).catch(ignoreRefusal);
                    if (edit % 10 === 9) await other.step({ dt: 0.2 });
                    // Half of the cached world values are then stale.
                    if (client.replica.size > 0) assert.equal(glances.pick(client.replica.nodes()).world.length, 16);
                }
                if (round % 3 === 1) proxy.cut();
                proxy.resume();
                await Promise.all(own);
                if (round === 7) await lab.daemon.restart();
                await assertEqualsServer(lab, client, encoding === "quantised");
                checkUpdates();
            }
            assert.ok(client.replica.size > 20);
            await assertEqualsServer(lab, await lab.join({ encoding }), encoding === "quantised");

            // Given the replica's local values, rounded or not, the server works out the same world matrices.
            const nodes = client.replica.nodes();
            const worlds = nodes.map(({ world }) => world);
            await lab.post(
                nodes.map(({ id, position, orientation, scale }) => ({
                    op: "set",
                    node: id,
                    position,
                    orientation,
                    scale,
                })),
            );
            (await lab.nodes()).forEach(({ id, world }, at) =>
                assertNear(worlds[at], world, 1e-4 * largest(world), `world of ${id}`),
            );
        });
    }

    test("has the server's very bits in the matrices of plain nodes", async (lab) => {
        const random = new RandomEdits(4);
        const client = await lab.join();
        const ids = Array.from({ length: 300 }, () => client.mintId());
        await client.apply(
            ids.map((id, at) => ({
                op: "create",
                id,
                parent: random.pick([0, ...ids.slice(0, at)]),
                ...random.pose(),
            })),
        );
        const worlds = (await lab.nodes()).map(({ world }) => world.map(Math.fround));
        assert.deepEqual(
            client.replica.nodes().map(({ world }) => world),
            worlds,
        );

        const copy = new Float32Array(18);
        client.replica.nodes()[7].copyWorld(copy, 2);
        assert.deepEqual([...copy], [0, 0, ...worlds[7]]);
    });

    test("has the server's world values under scales of zero", async (lab) => {
        const client = await lab.join();
        await client.apply([
            { op: "ensure", path: "/plane", scale: [2, 0, 1], orientation: [1, 2, 3, 4] },
            { op: "ensure", path: "/plane/child", orientation: [4, 3, 2, 1] },
            { op: "ensure", path: "/line", scale: [0, -2, 0], orientation: [1, 0, 3, 4], skew: [10, 0] },
            { op: "ensure", path: "/line/parts", compose: "components", orientation: [0, 1, 0, 1] },
            { op: "ensure", path: "/point", scale: [0, 0, 0], orientation: [1, 1, 0, 4], rotation_2d: [30, 30] },
        ]);
        await assertEqualsServer(lab, client);
    });

    test("tells listeners the net change and keeps the values that did not change", async (lab) => {
        const client = await lab.join();
        await client.apply([
            { op: "ensure", path: "/arm/hand/finger" },
            { op: "ensure", path: "/lamp", position: [1, 2, 3] },
            { op: "attach", node: "lamp", entity: { type: "light" } },
        ]);
        const [hand, lamp] = [client.replica.get("hand"), client.replica.get("/lamp")];
        const { entities, position } = lamp;
        const updates = gather(client, "update");
        await client.apply([
            { op: "create", name: "brief" },
            { op: "destroy", node: "brief" },
            { op: "create", name: "new" },
            { op: "set", node: "lamp", position: [1, 2, 3], visible: false, metadata: { on: false } },
            { op: "reparent", node: "finger", parent: "lamp" },
            { op: "destroy", node: "arm" },
        ]);
        assert.deepEqual(updates.map(summary), [
            {
                created: ["new"],
                changed: ["finger: place", "lamp: metadata,visible"],
                destroyed: ["arm", "hand"],
                left: [],
            },
        ]);
        assert.ok(lamp.entities === entities && lamp.position === position);
        assert.deepEqual([hand.exists, hand.path, client.replica.find("hand")], [false, "/arm/hand", undefined]);
    });

    test("finds nodes by id and name and path", async (lab) => {
        const client = await lab.join();
        const { replica } = client;
        assert.equal(replica.find("hand"), undefined);
        const { created } = await client.apply([
            { op: "ensure", path: "/left/hand" },
            { op: "ensure", path: "/right/hand" },
            { op: "create", name: "a/b\\", parent: "right" },
        ]);
        assert.equal(replica.get("/right/hand"), replica.get(created[3]));
        assert.equal(replica.get("/"), replica.root);
        assert.equal(replica.get(created[4]).path, "/right/a\\/b\\\\");
        assert.equal(replica.get("/right/a\\/b\\\\").id, created[4]);
        assert.throws(() => replica.find("hand"), { code: "ambiguous_name" });
        assert.throws(() => replica.get("/left/foot"), { code: "not_found" });
        assert.throws(() => replica.find("/left//hand"), { code: "invalid_argument" });
        await client.apply([{ op: "set", node: "/left/hand", name: "claw" }]);
        assert.equal(replica.get("hand").id, created[3]);
    });

    test("follows a view as nodes enter and leave it and as it changes", async (lab) => {
        await lab.post([
            { op: "ensure", path: "/house", position: [10, 0, 0] },
            { op: "ensure", path: "/house/room/chair", position: [1, 0, 0] },
            { op: "ensure", path: "/garden/tree/apple" },
        ]);
        const [client, proxy] = await lab.joinByProxy({ view: ["/house/room"] });
        assert.deepEqual(client.view, [client.replica.get("room").id]);
        assert.deepEqual(client.replica.get("chair").world_position, [11, 0, 0]);
        assert.equal(client.replica.find("tree"), undefined);

        const updates = gather(client, "update");
        await client.apply([
            { op: "reparent", node: "tree", parent: "room" },
            { op: "reparent", node: "chair", parent: "garden" },
        ]);
        assert.deepEqual(updates.map(summary), [{ ...nothing, created: ["apple", "tree"], left: ["chair"] }]);

        await client.setView(["garden"]);
        proxy.cut();
        await client.sync();
        assert.deepEqual(paths(client), ["/garden", "/garden/chair"]);
        await assert.rejects(client.setView(["cellar"]), { code: "not_found" });
        await client.setView([]);
        await assertEqualsServer(lab, client);
    });

    test("delivers events after their changes and follows the clock", async (lab) => {
        const client = await lab.join({ user: "ada" });
        const heard: unknown[] = [];
        client.on("event", ({ kind, name, data, author, node }) =>
            heard.push([kind, name, data, author, client.replica.get(node).position[0]]),
        );
        await client.apply([
            { op: "create", name: "ball" },
            { op: "emit", name: "ready", data: { lap: 0 } },
            { op: "run_action", node: "ball", tag: "roll", action: { type: "move_by", duration: 1, value: [4, 0, 0] } },
        ]);
        assert.equal(await client.step({ dt: 0.5, ticks: 2 }), client.replica.revision);
        assert.deepEqual(heard, [
            ["custom", "ready", { lap: 0 }, "ada", 0],
            ["action_finished", "roll", undefined, "ada", 4],
        ]);
        assert.deepEqual(client.replica.clock, { time: 1, time_scale: 1, paused: false });
    });

    test("goes on when a listener throws or edits or removes another", async (lab, context) => {
        const logged = context.mock.method(console, "error", () => {});
        const client = await lab.join();
        const stop = client.on("update", () => {
            stop();
            removeUnheard();
            void client.apply([{ op: "create", name: "second" }], { optimistic: true });
            throw new Error("a mistake");
        });
        const removeUnheard = client.on("update", () => assert.fail());
        const updates = gather(client, "update");
        await client.apply([{ op: "create", name: "first" }]);
        await client.flush();
        assert.deepEqual(
            updates.flatMap((update) => summary(update).created),
            ["first", "second"],
        );
        assert.equal(logged.mock.callCount(), 1);
    });

    test(
        "takes a chain of 100000 nodes in a compressed snapshot",
        async (lab) => {
            const count = 100_000;
            const writer = await lab.join({ subscribe: false });
            const first = await writer.mintIds(count);
            const ids = Array.from({ length: count }, (_, at) => first + at);
            const positions = new Float32Array(3 * count).fill(1);
            const chain: Command = { op: "create_many", ids, parents: [0, ...ids.slice(0, -1)], positions };
            await writer.apply([chain], { commit: "applied" });
            assert.equal(writer.replica.size, 0);

            const [client, small] = await lab.joinByProxy({ encoding: "plain", compress: true });
            const [, large] = await lab.joinByProxy({ encoding: "plain" });
            assert.ok(small.bytesDown < large.bytesDown / 2);
            const last = client.replica.get(first + count - 1);
            assert.deepEqual(last.world_position, [count, count, count]);
            await client.apply([{ op: "translate", node: first, by: [1, 0, 0] }], { commit: "applied" });
            assert.deepEqual(last.world_position, [count + 1, count, count]);
            assert.equal(client.replica.drawOrder().length, count);
            await client.apply([{ op: "destroy", node: first }], { commit: "applied" });
            assert.equal(client.replica.size, 0);
        },
        { in_memory: true },
    );

    test(
        "joins the chunks of a large delta",
        async (lab) => {
            const client = await lab.join({ compress: false });
            const name = "n".repeat(4000);
            await lab.post(
                Array.from({ length: 1500 }, (_, at) => ({ op: "create", name: name + at, position: [at, 0, 0] })),
            );
            await assertEqualsServer(lab, client);
            await assertEqualsServer(lab, await lab.join());
        },
        { in_memory: true },
    );
});
