import { DioramaError, messageOf } from "../errors.js";

export interface RequestOptions {
    query?: Record<string, string | number | undefined>;
    /** Bytes go as they are, and anything else as JSON. */
    body?: Uint8Array | object;
}

/** A step of a URL's path. */
export function step(name: string | number): string {
    // No escape keeps a URL parser from resolving these two, which would reach another route.
    if (name === "." || name === "..") throw new DioramaError("invalid_argument", `"${name}" cannot be part of a URL`);
    return encodeURIComponent(name);
}

/** The daemon's address, ending in a slash. In a web page it defaults to the page's own origin. */
export function parseAddress(address?: string): URL {
    const page = typeof location === "object" && /^https?:$/.test(location.protocol) ? location.origin : undefined;
    const text = address ?? page ?? "http://127.0.0.1:7400";
    const whole = text.includes("://") ? text.replace(/^ws/, "http") : `http://${text}`;
    try {
        const url = new URL(whole.replace(/\/?$/, "/"));
        if (/^https?:$/.test(url.protocol)) return url;
    } catch {
        // It is refused below.
    }
    throw new DioramaError("invalid_argument", `${JSON.stringify(text)} is not an http, https, ws or wss address`);
}

function refusal(status: number, body: Uint8Array): DioramaError {
    try {
        const { error } = JSON.parse(new TextDecoder().decode(body)) as { error: DioramaError };
        if (typeof error.code === "string") return DioramaError.from(error);
    } catch {
        // It comes from something else, such as a proxy.
    }
    return new DioramaError("unavailable", `the server answered with the HTTP status ${status}`);
}

/** Makes the requests under one daemon's /v1. */
export class Requests {
    constructor(
        private readonly address: URL,
        private readonly token: string | undefined,
    ) {}

    async bytes(method: string, path: string, { query = {}, body }: RequestOptions = {}): Promise<Uint8Array> {
        const url = new URL(`v1/${path}`, this.address);
        for (const [name, value] of Object.entries(query)) {
            if (value !== undefined) url.searchParams.set(name, String(value));
        }
        const binary = body instanceof Uint8Array;
        const headers: Record<string, string> = {};
        if (this.token) headers.Authorization = `Bearer ${this.token}`;
        if (body) headers["Content-Type"] = binary ? "application/octet-stream" : "application/json";

        let response, answer;
        try {
            response = await fetch(url, { method, headers, body: binary ? (body as BodyInit) : JSON.stringify(body) });
            answer = new Uint8Array(await response.arrayBuffer());
        } catch (error) {
            throw new DioramaError("unavailable", `cannot reach ${this.address.origin}: ${messageOf(error)}`);
        }
        if (!response.ok) throw refusal(response.status, answer);
        return answer;
    }

    async json<Reply>(method: string, path: string, options?: RequestOptions): Promise<Reply> {
        const text = new TextDecoder().decode(await this.bytes(method, path, options));
        try {
            return JSON.parse(text) as Reply;
        } catch {
            throw new DioramaError("malformed", `${this.address.origin} did not answer as a Diorama daemon does`);
        }
    }
}
