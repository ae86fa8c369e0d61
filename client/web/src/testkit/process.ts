import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { DioramaError } from "../errors.js";

const ready = "listening on ";
const patienceMs = 60_000;

/** A running dioramad. Its stdin closes when Node ends, however that ends, and it then stops. */
export class DaemonProcess {
    log = "";
    private readonly child: ChildProcessWithoutNullStreams;
    /** With the exit status, or the signal. */
    private readonly ended: Promise<number | string | null>;

    constructor(program: string, words: readonly string[]) {
        this.child = spawn(program, ["--stop-with-stdin", ...words]);
        this.child.stderr.setEncoding("utf8").on("data", (text: string) => (this.log += text));
        this.child.on("error", ({ message }) => {
            this.log += `${message}. Put dioramad on the PATH, or name it in DIORAMA_DAEMON`;
        });
        this.ended = new Promise((resolve) => this.child.once("close", (status, signal) => resolve(status ?? signal)));
    }

    get pid(): number {
        return this.child.pid ?? 0;
    }

    /** Resolves with its URL. */
    async listening(): Promise<string> {
        const firstLine = new Promise((resolve) => createInterface(this.child.stdout).once("line", resolve));
        const line = await this.orKill(Promise.race([firstLine, this.ended]));
        if (typeof line !== "string" || !line.startsWith(ready)) {
            await this.end("SIGKILL");
            throw new DioramaError("unavailable", `dioramad did not start: ${this.log.trim() || "it gave no reason"}`);
        }
        // A test that fails before it stops its daemon must not hang.
        for (const handle of this.handles()) handle.unref();
        return line.slice(ready.length);
    }

    end(signal: NodeJS.Signals): Promise<number | string | null> {
        this.child.kill(signal);
        return this.orKill(this.ended);
    }

    /** Its timer also keeps Node alive meanwhile. */
    private orKill<Value>(awaited: Promise<Value>): Promise<Value> {
        const timer = setTimeout(() => this.child.kill("SIGKILL"), patienceMs);
        return awaited.finally(() => clearTimeout(timer));
    }

    private handles() {
        const { stdin, stdout, stderr } = this.child;
        return [this.child, ...([stdin, stdout, stderr] as Socket[])];
    }
}
