import type { EntityInput, Properties } from "../commands.js";
import type { Receipt } from "../generated/schema.js";
import type { Json, Mat4, Quat, Vec3 } from "../values.js";
import { step, type RequestOptions } from "./requests.js";
import type { SceneInfo, Server } from "./server.js";

/** A revision number, or the name of a version. */
export type RevisionRef = number | string;

export interface HistoryEntry {
    readonly revision: number;
    /** ISO 8601, in UTC. */
    readonly time: string;
    /** "motion" is merged ticks and transient batches, and has no author. */
    readonly kind: "batch" | "motion";
    readonly author?: string;
    readonly summary: string;
    readonly node_count: number;
    /** The first 32. */
    readonly nodes: readonly number[];
    readonly fields: readonly string[];
}

export interface Version {
    readonly name: string;
    readonly revision: number;
    readonly time: string;
}

/** A node as HTTP spells it. Most properties are left out while they have their defaults. */
export interface NodeRecord extends Properties {
    id: number;
    parent: number;
    name: string;
    position: Vec3;
    orientation: Quat;
    scale: Vec3;
    entities?: readonly EntityInput[];
    world: Mat4;
    world_position: Vec3;
    world_orientation: Quat;
    world_scale: Vec3;
}

export interface Diff {
    readonly from: number;
    readonly to: number;
    readonly created: readonly NodeRecord[];
    readonly destroyed: readonly NodeRecord[];
    readonly changed: readonly {
        id: number;
        name: string;
        before: Record<string, Json>;
        after: Record<string, Json>;
    }[];
}

/** A stored scene's past: see docs/history.md. */
export class SceneHistory {
    constructor(
        private readonly server: Server,
        private readonly scene: string,
        /** The author of its restores, unless the token names one. */
        private readonly user?: string,
    ) {}

    /** The newest first. While `more` is true, pass the last entry's revision as `before`. */
    list(page: { before?: number; limit?: number } = {}): Promise<{ entries: HistoryEntry[]; more: boolean }> {
        return this.ask("GET", "history", { query: page });
    }

    async nodes(revision: RevisionRef): Promise<{ revision: number; nodes: NodeRecord[] }> {
        return this.ask("GET", `revisions/${step(revision)}/nodes`);
    }

    /** `to` is by default the present. */
    diff(from: RevisionRef, to?: RevisionRef): Promise<Diff> {
        return this.ask("GET", "diff", { query: { from, to } });
    }

    async versions(): Promise<Version[]> {
        return (await this.ask<{ versions: Version[] }>("GET", "versions")).versions;
    }

    /** Keeps a revision, by default the present one, under a name. */
    async createVersion(name: string, revision?: RevisionRef): Promise<Version> {
        return this.ask("PUT", `versions/${step(name)}`, { body: { revision } });
    }

    async deleteVersion(name: string): Promise<void> {
        await this.ask("DELETE", `versions/${step(name)}`);
    }

    /** Makes the scene as it was, in one new revision. Replicas follow: `sync()` waits for one. */
    restore(revision: RevisionRef): Promise<Omit<Receipt, "skipped">> {
        return this.ask("POST", "restore", { query: { user: this.user || undefined }, body: { revision } });
    }

    /** Makes a new scene that starts as this one is, or was. */
    fork(name: string, revision?: RevisionRef): Promise<SceneInfo> {
        return this.ask("POST", "fork", { body: { name, revision } });
    }

    private async ask<Reply>(method: string, route: string, options?: RequestOptions): Promise<Reply> {
        return this.server.http.json(method, `scenes/${step(this.scene)}/${route}`, options);
    }
}
