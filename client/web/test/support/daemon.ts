import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** A real dioramad on a free loopback port, with a data folder of its own. */
export class Daemon {
    url = "";
    readonly folder = mkdtempSync(join(tmpdir(), "diorama-web-"));
    private child: ChildProcess | undefined;

    private constructor(private readonly words: (folder: string) => string[]) {
        // Also after a test that fails or hangs.
        process.once("exit", () => {
            this.child?.kill("SIGKILL");
            rmSync(this.folder, { recursive: true, force: true });
        });
    }

    /** Takes further arguments, or a function that makes them from the folder. */
    static async start(words: string[] | ((folder: string) => string[]) = []): Promise<Daemon> {
        const daemon = new Daemon(Array.isArray(words) ? () => words : words);
        await daemon.restart();
        return daemon;
    }

    /** Starts it again on the same port and data, after stopping it if it runs. */
    async restart(): Promise<void> {
        await this.stop();
        const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
        const words = [
            "--listen",
            listen,
            "--data",
            join(this.folder, "data"),
            "--log-level",
            "error",
            ...this.words(this.folder),
        ];
        const child = (this.child = spawn(process.env.DIORAMAD ?? "dioramad", words, {
            stdio: ["ignore", "pipe", "inherit"],
        }));
        this.url = await new Promise((resolve, reject) => {
            createInterface(child.stdout).once("line", (line) => resolve(line.replace("listening on ", "")));
            child.once("error", reject).once("exit", (status) => reject(new Error(`dioramad ended with ${status}`)));
        });
    }

    stop(): Promise<void> {
        return this.end("SIGTERM");
    }

    kill(): Promise<void> {
        return this.end("SIGKILL");
    }

    private async end(signal: NodeJS.Signals): Promise<void> {
        const { child } = this;
        if (child?.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, "exit");
        this.child = undefined;
    }
}
