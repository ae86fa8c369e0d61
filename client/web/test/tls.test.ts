// Node reads NODE_EXTRA_CA_CERTS only as it starts, so the client that trusts the daemon is a program of its own.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { connect } from "../src/node.js";
import { Daemon } from "../src/testkit/index.js";
import { newFolder } from "./support/daemon.js";
import { bundled, run } from "./support/programs.js";

const program = `
    import { connect } from "./src/node.ts";
    const scene = await connect({ server: process.argv[2], scene: "lab", create: true });
    await scene.apply([{ op: "create", name: "secret" }]);
    console.log(scene.replica.get("secret").path, (await scene.server.listScenes())[0].name);
    scene.close();`;

test("wss and https reach a daemon whose certificate is trusted and names its host", async (t) => {
    const folder = newFolder();
    const [key, certificate] = [join(folder, "key.pem"), join(folder, "cert.pem")];
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext".split(" ");
    await run("openssl", [...request, "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]);
    const daemon = await Daemon.start({ arguments: ["--tls-cert", certificate, "--tls-key", key] });
    t.after(() => daemon.stop());
    const { port } = new URL(daemon.url);

    const client = await bundled(program);
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: certificate };
    const trusting = (server: string) => run(process.execPath, [client, server], { env });
    assert.equal(await trusting(`wss://127.0.0.1:${port}`), "/secret lab\n");
    await assert.rejects(trusting(`wss://localhost:${port}`), /does not match certificate/);
    await assert.rejects(connect({ server: `wss://127.0.0.1:${port}`, scene: "lab" }), {
        code: "unavailable",
        message: /self.signed certificate/,
    });
});
