import type { Role, SceneSettings, SceneSettingsInput } from "../generated/schema.js";
import type { AssetId } from "../values.js";
import { parseAddress, Requests, step } from "./requests.js";

export interface ServerOptions {
    /** By default the page's own origin, or outside a page http://127.0.0.1:7400. */
    server?: string;
    /** Needed if the daemon has tokens on. Space around it, such as a file's last newline, is ignored. */
    token?: string;
}

export interface SceneListing extends SceneSettings {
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
    readonly address: URL;
    /** For the routes that have no method here. */
    readonly http: Requests;

    constructor({ server, token }: ServerOptions = {}) {
        this.address = parseAddress(server);
        this.http = new Requests(this.address, token?.trim());
    }

    async listScenes(): Promise<SceneListing[]> {
        return (await this.http.json<{ scenes: SceneListing[] }>("GET", "scenes")).scenes;
    }

    /** A scene that exists keeps its own settings. */
    async createScene(name: string, settings: SceneSettingsInput = {}): Promise<SceneListing & { created: boolean }> {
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
    async createToken(grant: Grant): Promise<Grant & { id: string; token: string }> {
        return this.http.json("POST", "tokens", { body: grant });
    }

    async listTokens(): Promise<(Grant & { id: string })[]> {
        return (await this.http.json<{ tokens: (Grant & { id: string })[] }>("GET", "tokens")).tokens;
    }

    async revokeToken(id: string): Promise<void> {
        await this.http.json("DELETE", `tokens/${step(id)}`);
    }
}
