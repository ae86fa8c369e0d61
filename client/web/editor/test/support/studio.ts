// A real daemon and a real Chromium, which the tests of one file share.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, type TestContext } from "node:test";
import { type BrowserContext, chromium, type Page } from "playwright-core";
import { type Client, type Command, connect, type SceneSettingsInput } from "../../../src/node.js";
import { StoredDaemon } from "../../../test/support/daemon.js";

const flags = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];
/** Only a test that is failing waits this long. */
const patienceMs = 120_000;

export const sourceDir = process.env.DIORAMA_SOURCE_DIR ?? "";

export interface PageOptions {
    user?: string;
    /** Console messages that the test causes on purpose. Chromium itself logs each request that fails. */
    expected?: RegExp;
}

export class Studio {
    #scenes = 0;

    /** `token` is an admin's, if the daemon needs one. */
    private constructor(
        readonly daemon: StoredDaemon,
        private readonly browser: BrowserContext,
        readonly token?: string,
    ) {}

    /** It lasts until the file's tests have run. */
    static async start({ tokens = false, words = [] as string[] } = {}): Promise<Studio> {
        const daemon = await StoredDaemon.start((folder) =>
            tokens ? ["--auth", "--admin-token-file", join(folder, "token"), ...words] : words,
        );
        const browser = await chromium.launchPersistentContext(join(daemon.folder, "profile"), {
            executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
            args: flags,
            // Drawing in software is costly.
            viewport: { width: 900, height: 520 },
        });
        browser.setDefaultTimeout(patienceMs);
        after(async () => {
            await browser.close();
            await daemon.stop();
        });
        return new Studio(
            daemon,
            browser,
            tokens ? readFileSync(join(daemon.folder, "token"), "utf8").trim() : undefined,
        );
    }

    /** A new scene with a manual clock, and a client of it that lasts as long as the test. */
    async scene(t: TestContext, commands: readonly Command[] = [], settings: SceneSettingsInput = {}): Promise<Client> {
        const client = await connect({
            server: this.daemon.url,
            token: this.token,
            scene: `scene-${++this.#scenes}`,
            user: "robot",
            create: { clock: "manual", ...settings },
        });
        t.after(() => client.close());
        if (commands.length > 0) await client.apply(commands);
        return client;
    }

    /** A blank page. The test fails if it throws, logs an error or a warning, or breaks its security policy. */
    async page(t: TestContext, { user = "Ada", expected }: PageOptions = {}): Promise<Page> {
        const page = await this.browser.newPage();
        const problems: string[] = [];
        page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
        page.on("console", (message) => {
            const text = message.text();
            // The driver remarks on each screenshot and pick.
            const harmless = /GPU stall due to ReadPixels/.test(text) || expected?.test(text);
            // The browser itself asks for an icon when a page is plain text.
            if (message.location().url.endsWith("/favicon.ico")) return;
            if (["error", "warning"].includes(message.type()) && !harmless) problems.push(text);
        });
        await page.addInitScript((name) => {
            addEventListener("securitypolicyviolation", (event) =>
                console.error("refused by", event.violatedDirective),
            );
            if (location.protocol === "http:" && !sessionStorage.length) localStorage.setItem("diorama.user", name);
        }, user);
        t.after(async () => {
            await page.close();
            assert.deepEqual(problems, []);
        });
        return page;
    }
}

/** Resolves once a condition on a client's replica or roster holds. */
export function until<Value>(client: Client, condition: () => Value): Promise<NonNullable<Value>> {
    return new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error(`never true: ${String(condition)}`)), patienceMs);
        const check = () => {
            const value = condition();
            if (!value) return;
            clearTimeout(timer);
            for (const stop of stops) stop();
            resolve(value);
        };
        const stops = [client.on("update", check), client.on("roster", check)];
        check();
    });
}
