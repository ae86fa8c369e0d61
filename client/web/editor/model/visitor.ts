// What the page knows of its visitor: the link that they followed, their token and their name.
import { signal } from "@preact/signals";
import { Server } from "../../src/index.js";

export interface Link {
    readonly scene?: string;
    /** Starts with the server's frames, so that a heavy scene is never drawn here. */
    readonly streamed?: boolean;
}

/** A browser may refuse storage. The value then lasts only as long as the page. */
function stored(storage: () => Storage, key: string, fallback: string) {
    const value = signal(fallback);
    try {
        value.value = storage().getItem(key) ?? fallback;
        value.subscribe((text) => storage().setItem(key, text));
    } catch {
        // The fallback stands.
    }
    return value;
}

/** It is kept for this tab alone. */
export const token = stored(() => sessionStorage, "diorama.token", "");
export const userName = stored(() => localStorage, "diorama.user", `Guest ${100 + Math.floor(Math.random() * 900)}`);

/** Other daemons of the cluster, with commas between them. Once a link has named them, every later link does. */
let fallback = "";

export function fragmentOf({ scene, streamed }: Link): string {
    const fields = { ...(scene && { scene }), ...(streamed && { view: "server" }), ...(fallback && { fallback }) };
    return `#${new URLSearchParams(fields)}`;
}

/** Takes a token out of the address at once, so that a copied link does not pass it on. */
function readLink(): Link {
    const fields = new URLSearchParams(location.hash.slice(1));
    const link = { scene: fields.get("scene") ?? undefined, streamed: fields.get("view") === "server" };
    fallback = fields.get("fallback") ?? fallback;
    if (fields.has("token")) {
        history.replaceState(null, "", fragmentOf(link));
        // What no header can carry becomes merely a wrong token.
        token.value = (fields.get("token") ?? "").trim().replace(/[^!-~]/g, "?");
    }
    return link;
}

export const link = signal(readLink());
addEventListener("hashchange", () => (link.value = readLink()));

/** The first daemon is where the page came from, even if a proxy has put that under a path. */
export function serverOptions() {
    return { server: [new URL(".", location.href).href, fallback], token: token.value || undefined };
}

export const daemon = () => new Server(serverOptions());
