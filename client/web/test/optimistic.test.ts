import assert from "node:assert/strict";
import type { Client, Command } from "../src/node.js";
import { assertEqualsServer, assertNear, largest } from "./support/compare.js";
import { gather, longTests, paths, until, withDaemon } from "./support/lab.js";
import { RandomEdits } from "./support/random.js";

const optimistic = { optimistic: true };
const nudge: Command = { op: "translate", node: "ball", by: [1, 0, 0] };

function picture(client: Client) {
    return client.replica.nodes().map((node) => ({
        world: node.world,
        rest: [
            node.id,
            node.path,
            node.visible,
            node.z_order,
            node.paused,
            node.skew,
            node.node_camera,
            node.metadata,
            node.entities,
        ],
    }));
}

withDaemon("an optimistic edit", (test) => {
    test("shows at once and its confirmation changes nothing", async (lab) => {
        const client = await lab.join();
        const updates = gather(client, "update");
        const position: [number, number, number] = [0.1, 0, 0];
        const applied = client.apply(
            [
                { op: "create", name: "ball", position },
                { op: "attach", node: "ball", entity: { type: "mesh" } },
            ],
            optimistic,
        );
        position[0] = 9;
        const ball = client.replica.get("ball");
        const { entities } = ball;
        assert.deepEqual([updates.length, ball.position[0]], [1, Math.fround(0.1)]);

        const receipt = await applied;
        assert.deepEqual([receipt.created, receipt.entities], [[ball.id], [entities[0].id]]);
        assert.ok(client.replica.get("ball") === ball && ball.entities === entities);
        const later = updates
            .slice(1)
            .flatMap(({ created, destroyed, changed }) => [
                ...created,
                ...destroyed,
                ...changed.flatMap(({ fields }) => fields),
            ]);
        assert.deepEqual(later, ["place"]);
    });

    test(
        "foresees what the server makes of random commands",
        async (lab) => {
            const random = new RandomEdits(11);
            const client = await lab.join();
            let foreseen = 0;
            for (let edit = 0; edit < (longTests ? 5000 : 500); ++edit) {
                const command = random.command(client, true);
                const applied = client.apply([command], { ...optimistic, commit: "applied" });
                const guess = picture(client);
                if (!(await applied.catch(() => false))) continue;
                const truth = picture(client);
                assert.deepEqual(
                    guess.map(({ rest }) => rest),
                    truth.map(({ rest }) => rest),
                    JSON.stringify(command),
                );
                truth.forEach(({ world }, at) =>
                    assertNear(guess[at].world, world, 1e-3 * largest(world), JSON.stringify(command)),
                );
                ++foreseen;
            }
            assert.ok(foreseen > 300);
            await assertEqualsServer(lab, client);
        },
        { in_memory: true },
    );

    test("is taken back when it is refused and later ones stay", async (lab) => {
        const client = await lab.join();
        await client.apply([
            { op: "ensure", path: "/box/lid" },
            { op: "create", name: "ball" },
        ]);
        const lid = client.replica.get("lid");
        const refused = client.apply(
            [{ op: "destroy", node: "box" }, nudge, { op: "stop", clip: "missing" }],
            optimistic,
        );
        const kept = client.apply([nudge], optimistic);
        assert.deepEqual([paths(client), client.replica.get("ball").position], [["/ball"], [2, 0, 0]]);
        await assert.rejects(refused, { code: "not_found", command: 2 });
        assert.deepEqual(
            [paths(client), client.replica.get("ball").position],
            [
                ["/box", "/box/lid", "/ball"],
                [1, 0, 0],
            ],
        );
        assert.equal(client.replica.get("lid"), lid);
        await kept;
    });

    test("stays on top of others' edits and never closes a cycle", async (lab) => {
        const [client, proxy] = await lab.joinByProxy();
        await client.apply(["crate", "shelf", "ball"].map((name) => ({ op: "create", name })));
        proxy.stall("up");
        const crossed = client.apply([{ op: "reparent", node: "shelf", parent: "crate" }], optimistic);
        const nudged = client.apply([nudge], optimistic);
        assert.deepEqual(paths(client), ["/crate", "/crate/shelf", "/ball"]);

        const { revision } = await lab.post([
            { op: "reparent", node: "crate", parent: "shelf" },
            { op: "set", node: "ball", position: [10, 0, 0] },
        ]);
        await until(client, "update", () => client.replica.revision === revision);
        assert.deepEqual(
            [paths(client), client.replica.get("ball").position],
            [
                ["/shelf", "/shelf/crate", "/ball"],
                [11, 0, 0],
            ],
        );
        proxy.resume();
        await Promise.all([assert.rejects(crossed, { code: "cycle" }), nudged]);
        await assertEqualsServer(lab, client);
    });

    for (const mishap of ["reconnect", "restart"]) {
        test(`is not shown twice when its answer is lost in a ${mishap}`, async (lab) => {
            const [client, proxy] = await lab.joinByProxy();
            const witness = await lab.join();
            await client.apply([{ op: "create", name: "ball" }]);
            const seen = new Set<string>();
            client.on("update", () => seen.add(`${client.replica.size} at ${client.replica.get("ball").position[0]}`));
            proxy.stall("down");
            const applied = client.apply([nudge, { op: "create" }], optimistic);
            await until(witness, "update", () => witness.replica.size === 2);
            proxy.unplug();
            if (mishap === "restart") await lab.daemon.kill().then(() => lab.daemon.restart());
            proxy.resume();
            await applied;
            await assertEqualsServer(lab, client);
            assert.deepEqual([...seen], ["2 at 1"]);
        });
    }

    test("that needs the server shows when its delta comes", async (lab) => {
        const client = await lab.join();
        const applied = client.apply(
            [
                { op: "create", name: "a" },
                { op: "ensure", path: "/b" },
                { op: "reparent", node: "a", parent: "b" },
            ],
            optimistic,
        );
        assert.deepEqual(paths(client), []);
        await applied;
        assert.deepEqual(paths(client), ["/b", "/b/a"]);
    });
});
