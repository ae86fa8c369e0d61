import { signal } from "@preact/signals";
import type { Client } from "../../src/index.js";
import { Viewport } from "../view/viewport.js";
import { Edits } from "./edits.js";
import { notices } from "./notices.js";
import { Session } from "./session.js";
import { importFiles } from "./transfer.js";

/** All that the editor has open for one scene. */
export class Workspace {
    readonly session: Session;
    readonly edits: Edits;
    readonly viewport: Viewport;
    readonly tab = signal<"Outliner" | "History">("Outliner");
    readonly panelsShown = signal(true);
    readonly keysShown = signal(false);
    /** The field that is to take the focus as soon as it is on the page. */
    readonly wantedField = signal<"search" | "name" | undefined>(undefined);

    constructor(client: Client, streamed: boolean) {
        this.session = new Session(client);
        this.edits = new Edits(this.session);
        this.viewport = new Viewport(this.session, streamed);
    }

    focus(field: "search" | "name"): void {
        this.panelsShown.value = true;
        if (field === "search") this.tab.value = "Outliner";
        this.wantedField.value = field;
    }

    /** The first model in a scene also sets the view, since it may be of any size. */
    async import(files: readonly File[]): Promise<void> {
        const first = this.session.client.replica.size === 0;
        if ((await importFiles(this.session, files)) && first) await this.viewport.frameAll();
    }

    close(): void {
        this.viewport.dispose();
        this.session.close();
        notices.value = [];
    }
}
