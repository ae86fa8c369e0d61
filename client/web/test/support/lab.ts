import assert from "node:assert/strict";
import { after, before, describe, it, type TestContext } from "node:test";
import {
    connect,
    Server,
    type Client,
    type ClientEvents,
    type ClientOptions,
    type Command,
    type NodeRecord,
    type Receipt,
    type SceneSettingsInput,
} from "../../src/node.js";
import { StoredDaemon } from "./daemon.js";
import { Proxy } from "./proxy.js";

export const longTests = !!process.env.DIORAMA_LONG_TESTS;

/** A scene of a test's own. What it opens is closed after the test. */
export class Lab {
    readonly server: Server;
    private readonly opened: { close(): void }[] = [];
    private static count = 0;

    private constructor(
        readonly daemon: StoredDaemon,
        readonly scene: string,
        private readonly token: string | undefined,
    ) {
        this.server = new Server({ server: daemon.url, token });
    }

    static async open(
        context: TestContext,
        daemon: StoredDaemon,
        settings: SceneSettingsInput = {},
        token?: string,
    ): Promise<Lab> {
        const lab = new Lab(daemon, `lab-${++Lab.count}`, token);
        context.after(() => lab.opened.forEach((thing) => thing.close()));
        await lab.server.createScene(lab.scene, { clock: "manual", ...settings });
        return lab;
    }

    async join(options: Partial<ClientOptions> = {}): Promise<Client> {
        const client = await connect({ server: this.daemon.url, scene: this.scene, token: this.token, ...options });
        this.opened.push(client);
        return client;
    }

    async proxy(): Promise<Proxy> {
        const proxy = await Proxy.start(this.daemon.url);
        this.opened.push(proxy);
        return proxy;
    }

    async joinByProxy(options: Partial<ClientOptions> = {}): Promise<[Client, Proxy]> {
        const proxy = await this.proxy();
        return [await this.join({ ...options, server: proxy.url }), proxy];
    }

    /** Applies a batch as JSON, which shares no code with the client. */
    post(commands: readonly Command[]): Promise<Receipt> {
        return this.server.http.json("POST", `scenes/${this.scene}/commands`, { body: commands });
    }

    get<Reply>(route: string): Promise<Reply> {
        return this.server.http.json("GET", `scenes/${this.scene}/${route}`);
    }

    async nodes(): Promise<NodeRecord[]> {
        return (await this.get<{ nodes: NodeRecord[] }>("nodes")).nodes;
    }

    async metric(name: string): Promise<number> {
        const text = await (await fetch(`${this.daemon.url}/metrics`)).text();
        return Number(new RegExp(`^diorama_${name} (.+)$`, "m").exec(text)?.[1] ?? assert.fail(`no metric ${name}`));
    }
}

type LabTest = (
    name: string,
    body: (lab: Lab, context: TestContext) => Promise<void>,
    settings?: SceneSettingsInput,
) => void;

/** Declares tests that share a daemon, and have a scene each. They run one at a time, so one may restart it. */
export function withDaemon(
    name: string,
    declare: (test: LabTest) => void,
    {
        words,
        token,
    }: { words?: Parameters<typeof StoredDaemon.start>[0]; token?: (daemon: StoredDaemon) => string } = {},
): void {
    describe(name, () => {
        let daemon: StoredDaemon;
        before(async () => void (daemon = await StoredDaemon.start(words)));
        after(() => daemon.stop());
        declare((name, body, settings) => {
            it(name, { timeout: longTests ? 500_000 : 60_000 }, async (context) =>
                body(await Lab.open(context, daemon, settings, token?.(daemon)), context),
            );
        });
    });
}

/** Resolves once the condition holds. It is checked now, and after each such event. */
export function until(client: Client, name: keyof ClientEvents, holds: () => unknown): Promise<void> {
    return new Promise((resolve) => {
        const check = () => {
            if (!holds()) return;
            stop();
            resolve();
        };
        const stop = client.on(name, check);
        check();
    });
}

export const untilState = (client: Client, state: Client["status"]["state"]) =>
    until(client, "connection", () => client.status.state === state);

/** A list that gathers each such event's value. */
export function gather<Name extends keyof ClientEvents>(client: Client, name: Name): ClientEvents[Name][0][] {
    const values: ClientEvents[Name][0][] = [];
    client.on(name, (...[value]) => values.push(value));
    return values;
}

export const paths = (client: Client) => client.replica.nodes().map((node) => node.path);
