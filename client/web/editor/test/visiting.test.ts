// Getting in: the page's files, tokens, the list of scenes, and other people's text.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Server } from "../../src/node.js";
import { box, EditorPage } from "./support/editor-page.js";
import { pixelsOf, shareDrawn } from "./support/pictures.js";
import { Studio, until } from "./support/studio.js";

const studio = await Studio.start({ tokens: true });
const admin = () => new Server({ server: studio.daemon.url, token: studio.token });
const refused = /status of 40[13]/;

test("the files need no token, and come with their types, caching, policy and licences", async () => {
    const get = (path: string) => fetch(`${studio.daemon.url}/${path}`);
    const page = await get("");
    assert.equal(page.headers.get("content-type"), "text/html; charset=utf-8");
    assert.equal(page.headers.get("cache-control"), "no-cache");
    const policy = page.headers.get("content-security-policy") ?? "";
    assert.match(policy, /^default-src 'none'; script-src 'self'; style-src 'self';.*frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*|https?:/);

    const types = [];
    for (const [path] of (await page.text()).matchAll(/editor\/[^"]+/g)) {
        const file = await get(path);
        assert.match(file.headers.get("cache-control") ?? "", /immutable/);
        assert((await file.arrayBuffer()).byteLength > 0);
        types.push(file.headers.get("content-type"));
    }
    assert.deepEqual(types, ["image/svg+xml", "text/css; charset=utf-8", "text/javascript; charset=utf-8"]);
    assert.match(await (await get("editor/licenses.txt")).text(), /^three [\d.]+\n\nThe MIT License/m);
    assert.equal((await get("editor/missing.js")).status, 404);
});

test("the form takes a token, and the list creates, opens and deletes scenes", async (t) => {
    const page = await studio.page(t, { expected: refused });
    await page.goto(studio.daemon.url);
    for (const token of ["dio_wrong", studio.token ?? ""]) {
        await page.getByLabel("Token").fill(token);
        await page.getByRole("button", { name: "Continue" }).click();
        await page.getByText(token === studio.token ? "No scenes yet" : "does not accept this token").waitFor();
    }
    await page.getByLabel("Name of a new scene").fill("workshop");
    await page.keyboard.press("Enter");
    await page.getByText("An empty stage").waitFor();
    assert.equal(page.url(), `${studio.daemon.url}/#scene=workshop`);

    await page.getByRole("link", { name: "All scenes" }).click();
    await page.getByRole("link", { name: "workshop" }).waitFor();
    await page.getByRole("button", { name: "Delete workshop" }).click();
    await page.getByRole("button", { name: "Delete", exact: true }).click();
    await page.getByText("No scenes yet").waitFor();
    await page.goto(`${studio.daemon.url}/#scene=workshop`);
    await page.getByText("Cannot open “workshop”").waitFor();
});

test("a link's token leaves the address, a viewer cannot edit, and revoking brings the form", async (t) => {
    const client = await studio.scene(t, box("crate", [0, 0, 0]));
    const { id, token } = await admin().createToken({ user: "Vera", role: "viewer", scene: client.scene });
    const editor = await EditorPage.open(t, studio, client, { link: `&token=${token}`, expected: refused });
    assert.equal(editor.page.url(), `${studio.daemon.url}/#scene=${client.scene}`);
    await editor.page.reload();
    await editor.button("You are Vera").waitFor();
    await editor.shows("View only");
    await editor.select("crate");
    for (const control of [editor.button("Add"), editor.button("Delete"), editor.field("Position X")])
        assert(await control.isDisabled());

    await admin().revokeToken(id);
    await editor.shows("It may have been revoked");
});

test("a confined token sees its subtree alone, and adds to it", async (t) => {
    const client = await studio.scene(t, [
        ...box("hall", [1, 0, 0]),
        ...box("stand", [0, 1, 0], "hall"),
        ...box("vault", [5, 0, 0]),
    ]);
    const { token } = await admin().createToken({
        user: "Cy",
        role: "editor",
        scene: client.scene,
        subtree: client.replica.get("stand").id,
    });
    const editor = await EditorPage.open(t, studio, client, { link: `&token=${token}` });
    await editor.hasRows("stand");
    await editor.choose("Add", "Cone");
    await editor.selected("Cone");
    await editor.page.getByRole("tab", { name: "History" }).click();
    await editor.shows("cannot see its past");
    const cone = await until(client, () => client.replica.find("/hall/stand/Cone"));
    assert.deepEqual(cone.world_position, [1, 1, 0]);
});

test("names, metadata, users and versions that look like markup are shown as text", async (t) => {
    const text = '<img src=x onerror="alert(1)"><b>&amp;';
    const client = await studio.scene(t, [{ op: "create", name: text, metadata: { [text]: text, ["__proto__"]: 1 } }]);
    const { id } = client.replica.get(text);
    await client.history.createVersion(text);
    client.setPresence({ name: text, selection: [id] });
    const { token } = await admin().createToken({ user: "Ada", role: "editor" });
    const editor = await EditorPage.open(t, studio, client, { link: `&token=${token}` });
    await editor.select(text);
    assert.equal(await editor.row(text).textContent(), text);
    await editor.hasValue("Name", text);
    assert.equal(await editor.field(`Value of ${text}`).inputValue(), text);
    assert.equal(await editor.field("Value of __proto__").inputValue(), "1");
    await editor.viewport.getByText(`admin (${text})`).waitFor();

    const lock = await client.lock(id);
    await editor.page.keyboard.press("h");
    await editor.shows(`admin has locked “${text}”`);
    await lock.release();
    await editor.page.getByRole("tab", { name: "History" }).click();
    await editor.field("Versions").getByText(text).waitFor();
    await editor.shows(`Added “${text}”`);
    assert.equal(await editor.page.locator("img, b").count(), 0);
});

test("a browser with no WebGL gets the server's frames, and can select in them", async (t) => {
    const client = await studio.scene(t, box("crate", [0, 0, 0]));
    const editor = new EditorPage(await studio.page(t), client, "admin");
    await editor.page.addInitScript(() => {
        const canvas = HTMLCanvasElement.prototype as unknown as Record<string, (kind: string) => unknown>;
        const { getContext } = canvas;
        canvas.getContext = function (kind) {
            return kind === "webgl2" ? null : getContext.call(this, kind);
        };
    });
    await editor.page.goto(`${studio.daemon.url}/#scene=${client.scene}&token=${studio.token}`);
    await editor.settled();
    assert(await editor.button("Browser").isDisabled());
    assert(shareDrawn(pixelsOf(await editor.viewport.screenshot())) > 0.25);
    await editor.viewport.click();
    await editor.selected("crate");
});
