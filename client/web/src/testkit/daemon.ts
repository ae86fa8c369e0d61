import type { Client, ClientOptions } from "../api.js";
import type { Command } from "../commands.js";
import { DioramaError } from "../errors.js";
import { step } from "../http/requests.js";
import { connect, Server } from "../node.js";
import type { Ref } from "../values.js";
import { DaemonProcess } from "./process.js";

export interface DaemonOptions {
    /** By default $DIORAMA_DAEMON, or else the dioramad on the PATH. */
    program?: string;
    /** By default, time passes only when the test steps it, whatever clock a scene asks for. */
    manualClock?: boolean;
    /** Those that strike by chance: "all", or a list such as "split=0.5,disconnect". By default "none". */
    faults?: string;
    faultSeed?: number;
    /** A file that gets a line of JSON for every frame. With "-", they go to `log`. */
    trace?: string;
    /** The folder that keeps its scenes. With none, they end with it. */
    data?: string;
    /** By default, a free one. */
    port?: number;
    /** Any more of dioramad's flags. */
    arguments?: readonly string[];
}

/** How often each fault has struck, by chance or when told to. */
export type FaultCounts = Readonly<Record<"delay" | "stall" | "disconnect" | "split" | "resync", number>>;

export interface HashedView {
    readonly revision: number;
    /** What `viewHash` gives for an exact replica at that revision. */
    readonly hash: string;
}

function flagsOf({ manualClock = true, faults = "none", faultSeed = 0, trace, data, port = 0 }: DaemonOptions) {
    return [
        `--listen=127.0.0.1:${port}`,
        data ? `--data=${data}` : "--in-memory",
        `--faults=${faults}`,
        `--fault-seed=${faultSeed}`,
        ...(manualClock ? ["--manual-clock"] : []),
        ...(trace ? [`--trace=${trace}`] : []),
    ];
}

/**
 * A daemon on loopback for one test, with any test framework. It ends with `stop`, or with Node, however that ends.
 *
 *     const daemon = await Daemon.start({ faults: "all", faultSeed: 7 });
 *     t.after(() => daemon.stop());
 *     const scene = await daemon.connect("lab");
 */
export class Daemon {
    private readonly clients: Client[] = [];
    private shouldRun = true;

    private constructor(
        private readonly process: DaemonProcess,
        /** "http://127.0.0.1:PORT" */
        readonly url: string,
    ) {}

    /** Resolves once it listens. Otherwise it rejects as `unavailable`, with what the daemon said. */
    static async start(options: DaemonOptions = {}): Promise<Daemon> {
        const program = options.program || process.env.DIORAMA_DAEMON || "dioramad";
        const started = new DaemonProcess(program, [...flagsOf(options), ...(options.arguments ?? [])]);
        return new Daemon(started, await started.listening());
    }

    get pid(): number {
        return this.process.pid;
    }

    /** All that it has logged. */
    get log(): string {
        return this.process.log;
    }

    /** A client of the scene, which is created if it is missing. `stop` closes it. */
    async connect(scene = "main", options: Omit<ClientOptions, "server" | "scene"> = {}): Promise<Client> {
        const client = await connect({ create: true, ...options, server: this.url, scene });
        this.clients.push(client);
        return client;
    }

    /** Any JSON route of docs/http.md. This and the methods below go over HTTP, which no fault strikes. */
    request<Reply>(method: string, target: string, body?: object): Promise<Reply> {
        // The path is taken from /v1/.
        return new Server({ server: this.url }).http.json(method, `..${target}`, { body });
    }

    /** Applies commands to the scene, which is created if it is missing. It resolves with the revision. */
    async apply(scene: string, commands: readonly Command[]): Promise<number> {
        await this.request("PUT", `/v1/scenes/${step(scene)}`, {});
        return this.revise(scene, "commands", commands);
    }

    /** Runs ticks of `dt` seconds each, and resolves with the revision. */
    step(scene: string, dt: number, ticks = 1): Promise<number> {
        return this.revise(scene, "step", { dt, ticks });
    }

    /** With no roots, the whole scene's. */
    async hash(scene: string, roots: readonly Ref[] = []): Promise<HashedView> {
        const query = roots.length > 0 ? `?roots=${roots.map(encodeURIComponent).join()}` : "";
        const { revision, hash } = await this.request<HashedView>("GET", `/v1/scenes/${step(scene)}/hash${query}`);
        return { revision, hash };
    }

    async setFaults(faults: string, seed = 0): Promise<void> {
        await this.request("PUT", `/v1/faults?faults=${encodeURIComponent(faults)}&seed=${seed}`);
    }

    /** Holds the frames of every connection, new ones too, until `release`. */
    async stall(which: "both_ways" | "from_server" = "both_ways"): Promise<void> {
        await this.request("POST", `/v1/faults/stall${which === "from_server" ? "?from=server" : ""}`);
    }

    async release(): Promise<void> {
        await this.request("DELETE", "/v1/faults/stall");
    }

    /** Closes every connection. What a stall was holding is lost. */
    async disconnect(): Promise<void> {
        await this.request("POST", "/v1/faults/disconnect");
    }

    /** Sends every subscriber a replacing snapshot. */
    async resync(): Promise<void> {
        await this.request("POST", "/v1/faults/resync");
    }

    async fired(): Promise<FaultCounts> {
        return (await this.request<{ fired: FaultCounts }>("GET", "/v1/faults")).fired;
    }

    /** Ends it as a crash would. Its clients go on, and find another that is given its `data` and its port. */
    async kill(): Promise<void> {
        this.shouldRun = false;
        await this.process.end("SIGKILL");
    }

    /** Closes its clients, and ends it. It rejects, with the log, if the daemon had died or did not end cleanly. */
    async stop(): Promise<void> {
        for (const client of this.clients.splice(0)) client.close();
        if (!this.shouldRun) return;
        this.shouldRun = false;
        const status = await this.process.end("SIGTERM");
        if (status !== 0) throw new DioramaError("unavailable", `the daemon ended with status ${status}: ${this.log}`);
    }

    private async revise(scene: string, route: string, body: object): Promise<number> {
        return (await this.request<{ revision: number }>("POST", `/v1/scenes/${step(scene)}/${route}`, body)).revision;
    }
}
