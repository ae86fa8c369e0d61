import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Daemon } from "../../src/testkit/index.js";

/** It is removed when Node ends, also after a test that fails. */
export function newFolder(): string {
    const folder = mkdtempSync(join(tmpdir(), "diorama-web-"));
    process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
    return folder;
}

/** The test kit's daemon, with a store and real clocks, which can be started again where it was. */
export class StoredDaemon {
    url = "";
    readonly folder = newFolder();
    private running: Daemon | undefined;

    private constructor(private readonly words?: (folder: string) => string[]) {}

    /** `words` makes further arguments from the folder. */
    static async start(words?: (folder: string) => string[]): Promise<StoredDaemon> {
        const daemon = new StoredDaemon(words);
        await daemon.restart();
        return daemon;
    }

    async restart(): Promise<void> {
        await this.stop();
        this.running = await Daemon.start({
            data: join(this.folder, "data"),
            port: this.url ? Number(new URL(this.url).port) : 0,
            manualClock: false,
            arguments: this.words?.(this.folder),
        });
        this.url = this.running.url;
    }

    async stop(): Promise<void> {
        await this.running?.stop();
    }

    async kill(): Promise<void> {
        await this.running?.kill();
    }
}

/** It lies beside the daemon. */
export function builtProgram(name: string): string {
    return join(process.env.DIORAMA_DAEMON ?? "", "..", name);
}
