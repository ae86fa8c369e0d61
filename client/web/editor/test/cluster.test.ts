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
const studio = await Studio.start({ words: cluster.words });
after(() => cluster.stop());

test("a page from a daemon that is not the owner edits the scene, and goes on when the owner dies", async (t) => {
    const client = await connect({ server: studio.daemon.url, scene: "lab" });
    t.after(() => [client, founder].forEach((each) => each.close()));
    const ada = await EditorPage.open(t, studio, client);
    await ada.select("crate");
    await ada.enter("Name", "before");
    await until(founder, () => founder.replica.find("before"));
    assert.equal(await ownerOf("lab", owner), owner.url);

    await owner.kill();
    await ada.enter("Name", "meanwhile");
    await until(client, () => client.replica.find("meanwhile"));
    await client.apply([{ op: "create", name: "afterwards" }]);
    await ada.row("afterwards").waitFor();
    await ada.field("Connection").getByText("Live").waitFor();
    assert.deepEqual(await ada.rows.allTextContents(), ["meanwhile", "afterwards"]);
});
