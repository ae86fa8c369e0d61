// The package as Node loads it. Node has had a WebSocket of its own only since version 22.
import WebSocket from "ws";
import type { Client, ClientOptions } from "./api.js";
import { connectBy } from "./client.js";
import { limits } from "./limits.js";

export * from "./index.js";

/** Connects to a scene. It resolves once the replica holds its view, and rejects at once if nothing listens. */
export function connect(options: ClientOptions): Promise<Client> {
    return connectBy(
        (url) => new WebSocket(url, { maxPayload: limits.messageBytes + 4, perMessageDeflate: false }),
        options,
    );
}
