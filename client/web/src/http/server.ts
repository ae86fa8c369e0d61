import { parseAddresses } from "../addresses.js";
import type { Role, SceneSettings, SceneSettingsInput } from "../generated/schema.js";
import type { AssetId, Ref } from "../values.js";
import { Requests, step } from "./requests.js";

export interface ServerOptions {
    /**
     * By default the page's own origin, or outside a page http://127.0.0.1:7400.
     * For a cluster, give several: as a list, or with commas between them. They are tried in turn.
     */
    server?: string | readonly string[];
    /** Needed if the daemon has tokens on. Space around it, such as a file's last newline, is ignored. */
    token?: string;
}

export interface SceneInfo extends SceneSettings {
    readonly name: string;
}

/** What a token allows. With a `scene`, it is for that one alone, and with a `subtree` for that part of it. */
export interface Grant {
    readonly user: string;
    readonly role: Role;
    readonly scene?: string | null;
    readonly subtree?: number | null;
}

/** What the daemon makes of the caller. `role` is null if it needs a token and was given none. */
export interface Caller extends Omit<Grant, "user" | "role"> {
    readonly tokens_needed: boolean;
    readonly user: string | null;
    readonly role: Role | null;
}

/** The daemon's scenes, assets and tokens, over HTTP. It holds no connection. */
export class Server {
    /** As the option `server` takes it. Several have commas between them. */
    readonly address: string;
    /** For the routes that have no method here. */
    readonly http: Requests;

    constructor({ server, token }: ServerOptions = {}) {
        const addresses = parseAddresses(server);
        this.address = addresses.map(({ href }) => href.slice(0, -1)).join();
        this.http = new Requests(addresses, token?.trim());
    }

    async listScenes(): Promise<SceneInfo[]> {
        return (await this.http.json<{ scenes: SceneInfo[] }>("GET", "scenes")).scenes;
    }

    /** A scene that exists keeps its own settings. */
    async createScene(name: string, settings: SceneSettingsInput = {}): Promise<SceneInfo & { created: boolean }> {
        return this.http.json("PUT", `scenes/${step(name)}`, { body: settings });
    }

    /** It ends the scene's connections, and deletes its history. */
    async deleteScene(name: string): Promise<void> {
        await this.http.json("DELETE", `scenes/${step(name)}`);
    }

    /** Takes an image, a model, or what `encodeGeometry` and its like return. It resolves once that is durable. */
    async upload(asset: Uint8Array): Promise<AssetId> {
        return (await this.http.json<{ id: AssetId }>("POST", "assets", { body: asset })).id;
    }

    async download(id: AssetId): Promise<Uint8Array> {
        return this.http.bytes("GET", `assets/${step(id)}`);
    }

    async me(): Promise<Caller> {
        return this.http.json("GET", "me");
    }

    /** `token` is the secret, which is given only this once. */
    async createToken(
        grant: Omit<Grant, "subtree"> & { readonly subtree?: Ref | null },
    ): Promise<Grant & { id: string; token: string }> {
        return this.http.json("POST", "tokens", { body: grant });
    }

    async listTokens(): Promise<(Grant & { id: string })[]> {
        return (await this.http.json<{ tokens: (Grant & { id: string })[] }>("GET", "tokens")).tokens;
    }

    async revokeToken(id: string): Promise<void> {
        await this.http.json("DELETE", `tokens/${step(id)}`);
    }
}
