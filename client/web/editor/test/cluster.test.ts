import assert from "node:assert/strict";
import { after, test } from "node:test";
import { connect } from "../../src/node.js";
import { Cluster, ownerOf } from "../../test/support/cluster.js";
import { box, EditorPage } from "./support/editor-page.js";
import { Studio, until } from "./support/studio.js";

// While it is alone, the first daemon must own the scene.
const cluster = await Cluster.start();
const owner = await cluster.add();
const founder = await owner.connect("lab");
await founder.apply(box("crate", [0, 0, 0]));
founder.close();

// Two more, each of which lets in the other's pages. The first must be started again once the second has a port.
const words = [...cluster.words];
const studio = await Studio.start({ words });
after(() => cluster.stop());
const spare = await cluster.add("--allow-origin", studio.daemon.url);
words.push("--allow-origin", spare.url);
await studio.daemon.restart();

test("a page may reach its own daemon and the allowed origins, and no other", async () => {
    const policy = (await fetch(studio.daemon.url)).headers.get("Content-Security-Policy") ?? "";
    assert.equal(/connect-src ([^;]*)/.exec(policy)?.[1], `'self' ${spare.url} ${spare.url.replace("http", "ws")}`);
});

test("a page edits through a daemon that is not the owner, and outlives the owner and then that daemon", async (t) => {
    const client = await connect({ server: spare.url, scene: "lab" });
    t.after(() => client.close());
    const options = { link: `&fallback=${spare.url}`, expected: /WebSocket connection|ERR_CONNECTION/ };
    const ada = await EditorPage.open(t, studio, client, options);
    await ada.select("crate");
    const rename = async (name: string) => {
        await ada.enter("Name", name);
        await until(client, () => client.replica.find(name));
        await client.apply([{ op: "create", name: `seen ${name}` }]);
        await ada.row(`seen ${name}`).waitFor();
        await ada.field("Connection").getByText("Live").waitFor();
    };
    await rename("first");
    assert.equal(await ownerOf("lab", owner), owner.url);
    await owner.kill();
    await rename("second");
    await studio.daemon.kill();
    await rename("third");
    await ada.hasRows("third", "seen first", "seen second", "seen third");
});
