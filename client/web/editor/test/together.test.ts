// Two pages on one scene.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { box, EditorPage } from "./support/editor-page.js";
import { pixelsOf, shareDiffering } from "./support/pictures.js";
import { Studio, until } from "./support/studio.js";

const studio = await Studio.start();

async function pair(t: TestContext, expected?: RegExp) {
    const client = await studio.scene(t, [...box("left", [-2, 0, 0]), ...box("right", [2, 0, 0])]);
    const ada = await EditorPage.open(t, studio, client, { user: "Ada", expected });
    const bob = await EditorPage.open(t, studio, client, { user: "Bob", expected });
    return { client, ada, bob };
}

test("each sees the other's selection, viewpoint and lock", async (t) => {
    const { client, ada, bob } = await pair(t);
    const tag = (text: string) => bob.viewport.getByText(text, { exact: true });
    await ada.select("left");
    await bob.row("left").getByRole("img", { name: "Selected by Ada" }).waitFor();
    await tag("Ada").waitFor();

    // Ada goes close to her box, where Bob can see her.
    const start = await ada.viewpoint();
    await ada.viewport.press("f");
    await ada.viewport.press("Escape");
    const close = await ada.viewpoint(({ position }) => position[0] !== start.position[0]);
    await bob.row("left").getByRole("img").waitFor({ state: "detached" });
    await bob.viewport.hover();
    await bob.page.mouse.wheel(0, 1500);
    await tag("Ada").waitFor();
    await bob.button("Ada").click();
    await bob.viewpoint(({ position }) => position.every((part, axis) => Math.abs(part - close.position[axis]) < 1e-3));

    await ada.select("left");
    await ada.button("Lock").click();
    await bob.row("left").getByRole("img", { name: "Locked by Ada" }).waitFor();
    await tag("Locked by Ada").waitFor();
    await bob.select("left");
    assert(await bob.field("Position X").isDisabled());
    await bob.page.keyboard.press("Delete");
    await bob.shows("Cannot delete that. Ada has locked “left”.");
    await bob.row("left").waitFor();

    await ada.page.close();
    await bob.button("Ada").waitFor({ state: "detached" });
    await bob.select("left");
    await bob.enter("Position X", "-3");
    await until(client, () => client.replica.get("left").position[0] === -3);
});

test("both edit, and each undoes only their own step", async (t) => {
    const { client, ada, bob } = await pair(t);
    const position = (name: string) => client.replica.get(name).position.join();
    const before = pixelsOf(await bob.viewport.screenshot());
    await ada.select("left");
    await ada.enter("Position Y", "1");
    await ada.viewport.press("Escape");
    await bob.select("left");
    await bob.hasValue("Position Y", "1");
    await bob.select("right");
    await bob.enter("Position Y", "-1");
    await until(client, () => position("right") === "2,-1,0");
    await bob.viewport.press("Escape");
    await bob.settled();
    assert(shareDiffering(before, pixelsOf(await bob.viewport.screenshot()), 8) > 0.03);

    await ada.page.keyboard.press("Control+z");
    await until(client, () => position("left") === "-2,0,0");
    assert.equal(position("right"), "2,-1,0");
    await ada.page.keyboard.press("Control+Shift+z");
    await until(client, () => position("left") === "-2,1,0");

    await bob.select("left");
    await bob.hasValue("Position Y", "1");
    await bob.enter("Position Y", "5");
    await until(client, () => position("left") === "-2,5,0");
    await ada.button("Undo").click();
    await ada.shows("Left the position of “left” alone, because Bob has changed it since.");
    await ada.button("Undo").click();
    await ada.shows("There is nothing to undo.");
    assert.equal(position("left"), "-2,5,0");
});

test("both survive a crash and restart of the daemon, with an edit made meanwhile", async (t) => {
    // Chromium logs each attempt on a closed port, and no page can prevent that.
    const { client, ada, bob } = await pair(t, /^WebSocket connection to .* failed/);
    const connection = (editor: EditorPage, text: string) => editor.field("Connection").getByText(text).waitFor();
    await ada.select("left");
    await ada.button("Lock").click();
    await bob.select("right");
    await bob.enter("Name", "starboard");
    await ada.row("starboard").waitFor();
    await client.apply([{ op: "create", name: "stored" }]);

    await studio.daemon.kill();
    await connection(ada, "Reconnecting…");
    await connection(bob, "Reconnecting…");
    await ada.enter("Name", "port");
    await ada.row("port").waitFor();
    await studio.daemon.restart();
    await connection(ada, "Live");
    await connection(bob, "Live");

    await bob.row("port").getByRole("img", { name: "Selected by Ada" }).waitFor();
    await bob.row("port").getByRole("img", { name: "Locked by Ada" }).waitFor();
    await bob.enter("Name", "east");
    await ada.row("east").waitFor();
    await bob.button("Undo").click();
    for (const editor of [ada, bob]) await editor.hasRows("port", "starboard", "stored");
});
