// The editor as a user finds it: by roles and names, with no way into its state.
import type { TestContext } from "node:test";
import type { Locator, Page } from "playwright-core";
import { PerspectiveCamera, Vector3 } from "three";
import type { Client, Command, Pose, Vec3 } from "../../../src/node.js";
import { type PageOptions, type Studio, until } from "./studio.js";

export const viewportFov = 40;

export function box(name: string, position: Vec3, parent = "/"): Command[] {
    return [
        { op: "create", name, parent, position },
        { op: "attach", node: name, entity: { type: "mesh" } },
    ];
}

export class EditorPage {
    readonly viewport: Locator;
    readonly rows: Locator;

    /** `watcher` is another client of the scene, whose roster tells where the page's camera is. */
    constructor(
        readonly page: Page,
        private readonly watcher: Client,
        private readonly user = "Ada",
    ) {
        this.viewport = page.getByRole("application", { name: "Viewport" });
        this.rows = page.getByRole("treeitem");
    }

    static async open(t: TestContext, studio: Studio, watcher: Client, options: PageOptions & { link?: string } = {}) {
        const editor = new EditorPage(await studio.page(t, options), watcher, options.user);
        await editor.page.goto(`${studio.daemon.url}/#scene=${watcher.scene}${options.link ?? ""}`);
        await editor.settled();
        return editor;
    }

    row(name: string): Locator {
        return this.page.getByRole("treeitem", { name, exact: true });
    }

    button(name: string): Locator {
        return this.page.getByRole("button", { name, exact: true });
    }

    field(name: string): Locator {
        return this.page.getByLabel(name, { exact: true });
    }

    /** Waits until the picture is up to date with all that the page knows. */
    async settled(): Promise<void> {
        await this.page.locator('[aria-label=Viewport][aria-busy="false"]').waitFor();
    }

    async select(name: string): Promise<void> {
        await this.row(name).click();
        await this.selected(name);
        await this.settled();
    }

    async selected(name: string): Promise<void> {
        await this.page.getByRole("treeitem", { name, exact: true, selected: true }).waitFor();
    }

    async enter(field: string, text: string): Promise<void> {
        await this.field(field).fill(text);
        await this.field(field).press("Enter");
    }

    async hasValue(field: string, value: string): Promise<void> {
        const given = [await this.field(field).elementHandle(), value] as const;
        await this.page.waitForFunction(([input, wanted]) => (input as HTMLInputElement).value === wanted, given);
    }

    /** Waits until the outliner has just these rows, in this order. */
    async hasRows(...names: string[]): Promise<void> {
        await this.page.waitForFunction((wanted) => {
            const rows = Array.from(document.querySelectorAll("[role=treeitem]"), (row) => row.textContent);
            return JSON.stringify(rows) === JSON.stringify(wanted);
        }, names);
    }

    async choose(menu: string, item: string): Promise<void> {
        await this.button(menu).click();
        await this.page.getByRole("menuitem", { name: item, exact: true }).click();
    }

    async shows(text: string | RegExp): Promise<void> {
        await this.page.getByText(text).first().waitFor();
    }

    /** Where the others see its camera, once that fits a condition. */
    viewpoint(fits: (pose: Pose) => boolean = () => true): Promise<Pose> {
        return until(this.watcher, () => {
            const pose = this.watcher.roster.participants.find(({ user }) => user === this.user)?.presence.viewpoint;
            return pose && fits(pose) ? pose : undefined;
        });
    }

    /** Turns the camera to look down -Z. */
    async lookFromFront(): Promise<Pose> {
        await this.viewport.press("1");
        const pose = await this.viewpoint(({ orientation }) => Math.abs(orientation[3]) > 0.99999);
        await this.settled();
        return pose;
    }

    /** Where in the page a point of the world is seen. */
    async pixelOf(point: Vec3): Promise<[x: number, y: number]> {
        const { position, orientation } = await this.viewpoint();
        const { x, y, width, height } = (await this.viewport.boundingBox())!;
        const camera = new PerspectiveCamera(viewportFov, width / height);
        camera.position.fromArray(position);
        camera.quaternion.fromArray(orientation);
        camera.updateMatrixWorld();
        const seen = new Vector3(...point).project(camera);
        return [x + ((1 + seen.x) * width) / 2, y + ((1 - seen.y) * height) / 2];
    }

    /** Presses at an offset in pixels from a point of the world, and moves to another in several frames. */
    async drag(point: Vec3, from: [number, number], to: [number, number], beforeRelease?: () => Promise<unknown>) {
        const [x, y] = await this.pixelOf(point);
        await this.page.mouse.move(x + from[0], y + from[1]);
        await this.page.mouse.down();
        for (const share of [1 / 3, 2 / 3, 1]) {
            await this.page.mouse.move(
                x + from[0] + (to[0] - from[0]) * share,
                y + from[1] + (to[1] - from[1]) * share,
            );
            await this.settled();
        }
        await beforeRelease?.();
        await this.page.mouse.up();
    }
}
