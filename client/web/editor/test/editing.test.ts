// One user at work.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { box, EditorPage, viewportFov } from "./support/editor-page.js";
import { pixelsOf, shareDiffering, shareDrawn } from "./support/pictures.js";
import { Studio, until } from "./support/studio.js";

const studio = await Studio.start();

const near = (actual: readonly number[], wanted: readonly number[], slack = 1e-4) =>
    actual.every((part, at) => Math.abs(part - wanted[at]) <= slack);

async function drop(page: Page, files: Record<string, Uint8Array | string>): Promise<void> {
    const contents = Object.entries(files).map(([name, bytes]) => [name, [...Buffer.from(bytes)]] as const);
    const dataTransfer = await page.evaluateHandle((given) => {
        const transfer = new DataTransfer();
        for (const [name, bytes] of given) transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
    }, contents);
    await page.dispatchEvent("main", "dragover", { dataTransfer });
    await page.getByText("Drop to import").waitFor();
    await page.dispatchEvent("main", "drop", { dataTransfer });
}

test("a click selects, and each gizmo's drag is one step to undo", async (t) => {
    const client = await studio.scene(t, [
        // Turned, mirrored and scaled, so that the world's axes are not the node's.
        { op: "create", name: "rig", orientation: [0, 0, Math.SQRT1_2, Math.SQRT1_2], scale: [-2, 2, 2] },
        ...box("crate", [0, 0, 0], "rig"),
        ...box("other", [4, 0, 0]),
    ]);
    const editor = await EditorPage.open(t, studio, client);
    const { keyboard, mouse } = editor.page;
    const crate = client.replica.get("crate");
    const undone = async () => {
        await keyboard.press("Control+z");
        await until(client, () =>
            near([...crate.position, ...crate.orientation, ...crate.scale], [0, 0, 0, 0, 0, 0, 1, 1, 1, 1]),
        );
        await editor.settled();
    };
    await editor.lookFromFront();
    await mouse.click(...(await editor.pixelOf([0.5, 0.5, 1])));
    await editor.selected("crate");
    await editor.settled();

    const pixels = (await editor.pixelOf([1, 0, 0]))[0] - (await editor.pixelOf([0, 0, 0]))[0];
    await editor.drag([0, 0, 0], [35, 0], [35 + pixels, 0]);
    await until(client, () => near(crate.world_position, [1, 0, 0], 0.05));
    await undone();

    await keyboard.press("e");
    await editor.settled();
    await editor.drag([0, 0, 0], [45, -45], [-45, -45]);
    // Its own X pointed down, and a quarter turn anticlockwise takes that to the right.
    await until(client, () => crate.world[0] > 1.8);
    await undone();

    await keyboard.press("r");
    await editor.settled();
    await editor.drag([0, 0, 0], [0, -40], [0, -80]);
    await until(client, () => near([...crate.scale].sort(), [1, 1, 2], 0.1));
    await undone();

    await keyboard.press("w");
    await editor.settled();
    await editor.drag([0, 0, 0], [35, 0], [95, 0], async () => {
        await until(client, () => crate.world_position[0] > 0.5);
        await keyboard.press("Escape");
    });
    await until(client, () => near(crate.position, [0, 0, 0]));

    await mouse.click(...(await editor.pixelOf([2.5, 1.8, 0])));
    await editor.shows("Nothing is selected");
});

test("the outliner searches, follows the keyboard, and reparents by drag and by paste", async (t) => {
    const client = await studio.scene(t, [
        ...box("table", [1, 0, 0]),
        ...box("Red Cup", [0, 1, 0], "table"),
        ...box("shelf", [-2, 0, 0]),
    ]);
    const editor = await EditorPage.open(t, studio, client);
    const { keyboard } = editor.page;
    const cup = client.replica.get("Red Cup");
    await editor.hasRows("table", "shelf");

    await editor.viewport.press("/");
    await editor.page.locator("input[type=search]:focus").fill("cup red");
    await editor.shows("1 of 3 nodes");
    await keyboard.press("Enter");
    await editor.field("Search nodes").press("Escape");
    await editor.shows(/^3 nodes$/);
    await editor.selected("Red Cup");
    await keyboard.press("ArrowLeft");
    await editor.selected("table");

    await editor.row("Red Cup").dragTo(editor.row("shelf"));
    await until(client, () => cup.path === "/shelf/Red Cup");
    assert.deepEqual(cup.world_position, [1, 1, 0]);
    await editor.row("shelf").dragTo(editor.row("Red Cup"));
    await editor.shows("A node cannot go inside itself");

    await editor.select("Red Cup");
    await keyboard.press("Control+x");
    await keyboard.press("Home");
    await keyboard.press("Control+v");
    await until(client, () => cup.path === "/table/Red Cup");
    await editor.row("Red Cup").dragTo(editor.page.getByRole("tree"), { targetPosition: { x: 60, y: 200 } });
    await until(client, () => cup.path === "/Red Cup");
});

test("nodes are added, changed through their properties, duplicated and deleted", async (t) => {
    const client = await studio.scene(t);
    const editor = await EditorPage.open(t, studio, client);
    const { keyboard, mouse } = editor.page;
    await editor.shows("An empty stage");
    await editor.choose("Add", "Box");
    await editor.selected("Box");
    const node = await until(client, () => client.replica.find("Box"));
    const mesh = () => node.entities.find((entity) => entity.type === "mesh");

    await editor.enter("Rotation Y", "180");
    await editor.enter("Scale Z", "2,5");
    await editor.enter("Position X", "not a number");
    await editor.field("Colour").fill("#ff0000");
    await editor.enter("Roughness", "7");
    await editor.field("Shape").selectOption("cone");
    await editor.field("New key").fill("mass");
    await editor.enter("New value", '{"kg": 3}');
    await until(client, () => node.metadata.mass);
    assert(near([...node.position, ...node.orientation, ...node.scale], [0, 0, 0, 0, 1, 0, 0, 1, 1, 2.5]));
    assert.deepEqual([mesh()?.shape, mesh()?.material.color, mesh()?.material.roughness], ["cone", [1, 0, 0, 1], 1]);
    assert.deepEqual(node.metadata.mass, { kg: 3 });

    // A drag on a field's letter is one step, too.
    await editor.field("Position Y").scrollIntoViewIfNeeded();
    const { x, y } = (await editor.field("Position Y").boundingBox())!;
    await mouse.move(x - 8, y + 12);
    await mouse.down();
    await mouse.move(x + 42, y + 12, { steps: 4 });
    await mouse.up();
    await until(client, () => near(node.position, [0, 0.5, 0]));
    await editor.button("Undo").click();
    await until(client, () => node.position[1] === 0);

    await editor.choose("Attach", "Particles");
    await editor.enter("Speed", "4");
    await until(client, () => node.entities.some((entity) => entity.type === "emitter" && entity.speed.base === 4));
    await editor.button("Remove the particles").click();
    await until(client, () => node.entities.length === 1);

    await editor.viewport.press("Control+d");
    await editor.selected("Box 2");
    await keyboard.press("F2");
    await editor.page.locator("[aria-label=Name]:focus").fill("twin");
    await keyboard.press("Enter");
    await keyboard.press("h");
    await until(client, () => client.replica.find("twin")?.visible === false);
    await editor.row("Box").click({ modifiers: ["Shift"] });
    await keyboard.press("Delete");
    await until(client, () => client.replica.size === 0);
    await keyboard.press("Control+z");
    await editor.row("twin").waitFor();

    await keyboard.press("?");
    await editor.page.getByRole("dialog", { name: "Keys" }).getByText("Duplicate").waitFor();
});

test("an export can be dropped into another scene, as can a .gltf with its buffer", async (t) => {
    const source = await studio.scene(t, box("crate", [1, 2, 3]));
    const editor = await EditorPage.open(t, studio, source);
    const [download] = await Promise.all([
        editor.page.waitForEvent("download"),
        editor.choose("Export", "The whole scene"),
    ]);
    assert.equal(download.suggestedFilename(), `${source.scene}.glb`);

    const client = await studio.scene(t);
    await editor.page.goto(`${studio.daemon.url}/#scene=${client.scene}`);
    await editor.shows("An empty stage");
    await drop(editor.page, { "parcel.glb": readFileSync(await download.path()) });
    await editor.selected("parcel");
    assert.deepEqual((await until(client, () => client.replica.find("crate"))).world_position, [1, 2, 3]);

    const triangle = {
        asset: { version: "2.0" },
        scenes: [{ nodes: [0] }],
        nodes: [{ name: "shard", mesh: 0 }],
        meshes: [{ primitives: [{ attributes: { POSITION: 0 } }] }],
        accessors: [{ bufferView: 0, componentType: 5126, count: 3, type: "VEC3", min: [0, 0, 0], max: [1, 1, 0] }],
        bufferViews: [{ buffer: 0, byteLength: 36 }],
        buffers: [{ uri: "data/three%20corners.bin", byteLength: 36 }],
    };
    const corners = new Uint8Array(new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0]).buffer);
    await drop(editor.page, { "three corners.bin": corners, "flat.gltf": JSON.stringify(triangle) });
    await until(client, () => client.replica.find("/flat/shard"));

    await drop(editor.page, { "broken.glb": "not a model" });
    await editor.shows(/^Cannot import broken\.glb\. \w/);
    await drop(editor.page, { "notes.txt": "hello" });
    await editor.shows("Bring a .glb");
});

test("a node deep in the tree shows its name, and one that overflows spoils neither view nor console", async (t) => {
    const client = await studio.scene(t, [
        { op: "ensure", path: `${"/link".repeat(200)}/tip` },
        { op: "attach", node: "tip", entity: { type: "mesh" } },
        { op: "create", name: "vast", scale: [1e30, 1e30, 1e30] },
        ...box("beyond", [1e30, 0, 0], "vast"),
        ...box("remote", [1, 0, 0], "vast"),
    ]);
    const editor = await EditorPage.open(t, studio, client);
    await editor.viewpoint(({ position }) => Math.hypot(...position) < 5);
    await editor.viewport.click();
    await editor.selected("tip");
    assert(
        await editor
            .row("tip")
            .getByText("tip")
            .evaluate((name) => name.clientWidth >= name.scrollWidth),
    );
    await editor.field("Search nodes").fill("beyond");
    await editor.select("beyond");
});

test("the clock pauses, steps, changes speed and plays", async (t) => {
    const client = await studio.scene(t, [], { clock: "realtime", tick_rate: 10 });
    const editor = await EditorPage.open(t, studio, client);
    const { replica } = client;
    await editor.button("Pause").click();
    await until(client, () => replica.clock.paused);
    const { time } = replica.clock;
    await editor.field("Clock speed").selectOption("2");
    const shown = await editor.field("Scene time").filter({ hasText: "." }).innerText();
    await editor.button("Step").click();
    await editor.field("Scene time").filter({ hasNotText: shown }).waitFor();
    await until(client, () => replica.clock.time > time);
    assert(near([replica.clock.time], [time + 0.2]));
    await editor.viewport.press("Space");
    await until(client, () => !replica.clock.paused);
    await editor.button("Pause").waitFor();
});

test("a node's clips are listed, played and stopped", async (t) => {
    const client = await studio.scene(t, [
        ...box("crate", [0, 0, 0]),
        { op: "add_clip", node: "crate", name: "hop", length: 2, tracks: [{ node: "crate", keys: [{ time: 0 }] }] },
    ]);
    const editor = await EditorPage.open(t, studio, client);
    await editor.row("crate").click();
    await editor.button("Play hop").click();
    await editor.button("Stop hop").waitFor();
    assert.equal((await client.clips())[0].playing, true);
    await editor.button("Stop hop").click();
    await editor.button("Play hop").waitFor();
    assert.equal((await client.clips())[0].playing, false);
});

test("history shows a past revision, names it, and restores it", async (t) => {
    const client = await studio.scene(t, [...box("kept", [-1, 0, 0]), ...box("lost", [1, 0, 0])]);
    const editor = await EditorPage.open(t, studio, client);
    const picture = async () => {
        await editor.settled();
        const [x, y] = await editor.pixelOf([1, 0, 0]);
        return pixelsOf(await editor.page.screenshot({ clip: { x: x - 20, y: y - 20, width: 40, height: 40 } }));
    };
    await editor.lookFromFront();
    const original = await picture();
    await client.apply([{ op: "destroy", node: "lost" }]);
    await client.apply([{ op: "set", node: "kept", position: [-2, 0, 0] }]);

    await editor.page.getByRole("tab", { name: "History" }).click();
    await editor.shows("Moved “kept”");
    assert(shareDiffering(original, await picture(), 8) > 0.9);
    await editor.page.getByRole("button", { name: "Added 2 nodes" }).click();
    await editor.shows(/^Viewing revision \d+$/);
    assert.equal(shareDiffering(original, await picture(), 8), 0);
    assert.equal(client.replica.size, 1);

    await editor.enter("Name of a version", "first draft");
    await editor.button("Back to now").click();
    await editor.field("Versions").getByRole("button", { name: "first draft" }).click();
    await editor.button("Restore").click();
    await until(client, () => client.replica.find("lost"));
    assert.deepEqual(client.replica.get("kept").position, [-1, 0, 0]);
    await editor
        .field("Changes")
        .getByText(/^Restored/)
        .waitFor();
});

test("the server's stream has the same picture, camera controls and selection", async (t) => {
    const client = await studio.scene(t, [...box("left", [-1, 0, 0]), ...box("right", [1, 0, 0])]);
    const editor = await EditorPage.open(t, studio, client);
    const { width, height } = (await editor.viewport.boundingBox())!;
    // The toolbars and the hint lie over the top and the bottom.
    const middleOf = (png: Uint8Array) => pixelsOf(png).subarray(4 * width * 100, 4 * width * (height - 40));
    const picture = async () => {
        await editor.settled();
        return middleOf(await editor.viewport.screenshot());
    };
    await editor.viewport.press("g");
    const local = await picture();
    await editor.button("Server").click();
    await editor.page.waitForURL(/view=server/);
    const first = await picture();
    assert(shareDiffering(local, first, 24) < 0.01);
    assert.match(await (await fetch(`${studio.daemon.url}/metrics`)).text(), /^diorama_frames_rendered_total [1-9]/m);

    const start = await editor.viewpoint();
    await editor.drag([0, 1.2, 0], [0, 0], [90, 20]);
    await editor.viewpoint(({ position }) => position[0] < start.position[0]);
    assert(shareDiffering(first, await picture(), 24) > 0.03);

    const pose = await editor.lookFromFront();
    const { pictures } = await client.render([{ pose, lens: { fov_y: viewportFov }, width, height }]);
    const frame = middleOf(pictures[0].images[0].data);
    assert(shareDrawn(frame) > 0.1 && shareDiffering(frame, await picture(), 24) < 0.005);

    await editor.page.mouse.click(...(await editor.pixelOf([1, 0, 0])));
    await editor.selected("right");

    // No frame of the server's may stay behind the browser's own picture.
    await editor.button("Browser").click();
    await editor.page.keyboard.press("Delete");
    await editor.select("left");
    await editor.page.keyboard.press("h");
    await editor.page.keyboard.press("Escape");
    assert.equal(shareDrawn(await picture()), 0);
});
