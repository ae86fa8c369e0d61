import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Server } from "../src/node.js";
import { redPng } from "./support/fixtures.js";
import { paths, untilState, withDaemon } from "./support/lab.js";

withDaemon(
    "tokens",
    (test) => {
        test("a missing or wrong one is refused", async (lab) => {
            for (const token of [undefined, "wrong"]) {
                await assert.rejects(lab.join({ token }), { code: "unauthorized" });
                await assert.rejects(new Server({ server: lab.daemon.url, token }).listScenes(), {
                    code: "unauthorized",
                });
            }
            const { tokens_needed, role } = await new Server({ server: lab.daemon.url }).me();
            assert.deepEqual([tokens_needed, role], [true, null]);
        });

        test("one names its user and reaches HTTP too", async (lab) => {
            const { token } = await lab.server.createToken({ user: "ada", role: "editor" });
            const client = await lab.join({ token, user: "someone else" });
            assert.deepEqual([client.user, client.role], ["ada", "editor"]);
            await client.apply([{ op: "create" }]);
            assert.equal((await client.history.list()).entries[0].author, "ada");
            assert.deepEqual(await client.server.download(await client.server.upload(redPng)), redPng);
        });

        test("one may be given as it was read from a file", async (lab) => {
            const { token } = await lab.server.createToken({ user: "ada", role: "viewer" });
            const client = await lab.join({ token: `\uFEFF${token}\r\n` });
            assert.deepEqual([client.user, (await client.server.me()).user], ["ada", "ada"]);
        });

        test("a viewer follows and may not write", async (lab) => {
            const { token } = await lab.server.createToken({ user: "vic", role: "viewer" });
            const client = await lab.join({ token });
            await lab.post([{ op: "create", name: "ball" }]);
            await client.sync();
            await assert.rejects(
                client.apply([{ op: "destroy", node: "ball" }, { op: "create" }], { optimistic: true }),
                { code: "forbidden" },
            );
            await assert.rejects(client.mintIds(2 ** 21), { code: "forbidden" });
            assert.deepEqual(paths(client), ["/ball"]);
        });

        test("a confined one has its subtree for a root", async (lab) => {
            const { created } = await lab.post([
                { op: "ensure", path: "/house/room/chair" },
                { op: "create", name: "garden" },
            ]);
            const { token } = await lab.server.createToken({
                user: "kid",
                role: "editor",
                scene: lab.scene,
                subtree: "/house/room",
            });
            const [client, proxy] = await lab.joinByProxy({ token });
            assert.deepEqual(
                [client.subtree, client.replica.get("/").id, client.replica.find("garden")],
                [created[1], created[1], undefined],
            );

            const applied = client.apply([{ op: "create", name: "toy" }], { optimistic: true });
            const toy = client.replica.get("/toy");
            proxy.cut();
            await applied;
            assert.deepEqual([toy.exists, toy.path, toy.parent?.id], [true, "/toy", created[1]]);
        });

        test("a revoked one closes its client for good", async (lab) => {
            const { id, token } = await lab.server.createToken({ user: "ada", role: "editor" });
            const client = await lab.join({ token });
            assert.ok((await lab.server.listTokens()).some((listed) => listed.id === id));
            await lab.server.revokeToken(id);
            await untilState(client, "closed");
            assert.equal(client.status.reason?.code, "unauthorized");
        });
    },
    {
        words: (folder) => ["--auth", "--admin-token-file", join(folder, "token")],
        token: ({ folder }) => readFileSync(join(folder, "token"), "utf8").trim(),
    },
);
