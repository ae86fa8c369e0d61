import { mayPass, noneServed } from "../addresses.js";
import { DioramaError, errorFrom, messageOf } from "../errors.js";
import { limits } from "../limits.js";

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

function refusal(status: number, body: Uint8Array): DioramaError {
    try {
        const { error } = JSON.parse(new TextDecoder().decode(body)) as { error: DioramaError };
        if (typeof error.code === "string") return errorFrom(error);
    } catch {
        // It comes from something else, such as a proxy.
    }
    return new DioramaError("unavailable", `the server answered with the HTTP status ${status}`);
}

async function exchange(url: URL, request: RequestInit): Promise<Uint8Array> {
    let response, answer;
    try {
        response = await fetch(url, request);
        answer = new Uint8Array(await response.arrayBuffer());
    } catch (error) {
        throw new DioramaError("unavailable", `cannot reach ${url.origin}: ${messageOf(error)}`);
    }
    if (!response.ok) throw refusal(response.status, answer);
    return answer;
}

/** Whether a daemon is ready, or else why it did not say. */
async function probe(address: URL): Promise<boolean | DioramaError> {
    try {
        const signal = AbortSignal.timeout(limits.clusterSilenceMs);
        const response = await fetch(new URL("readyz", address), { signal });
        await response.arrayBuffer();
        return response.status < 500;
    } catch (error) {
        return new DioramaError("unavailable", `cannot reach ${address.origin}: ${messageOf(error)}`);
    }
}

/** Makes requests under /v1. Of several daemons it asks the first that is ready, and sends only a GET twice. */
export class Requests {
    constructor(
        /** The one that was last ready comes first. */
        private addresses: readonly URL[],
        private readonly token: string | undefined,
    ) {}

    async bytes(method: string, path: string, { query = {}, body }: RequestOptions = {}): Promise<Uint8Array> {
        const binary = body instanceof Uint8Array;
        const headers: Record<string, string> = {};
        if (this.token) headers.Authorization = `Bearer ${this.token}`;
        if (body) headers["Content-Type"] = binary ? "application/octet-stream" : "application/json";

        const send = (address: URL) => {
            const url = new URL(`v1/${path}`, address);
            for (const [name, value] of Object.entries(query)) {
                if (value !== undefined) url.searchParams.set(name, String(value));
            }
            return exchange(url, { method, headers, body: binary ? (body as BodyInit) : JSON.stringify(body) });
        };
        return this.addresses.length === 1 ? send(this.addresses[0]) : this.sendToAny(send, method === "GET");
    }

    async json<Reply>(method: string, path: string, options?: RequestOptions): Promise<Reply> {
        const text = new TextDecoder().decode(await this.bytes(method, path, options));
        try {
            return JSON.parse(text) as Reply;
        } catch {
            throw new DioramaError("malformed", `${this.addresses[0].origin} did not answer as a Diorama daemon does`);
        }
    }

    private async sendToAny(send: (address: URL) => Promise<Uint8Array>, repeatable: boolean): Promise<Uint8Array> {
        const failures: DioramaError[] = [];
        let unready: URL | undefined;
        for (const address of this.addresses) {
            // A frozen daemon's socket still takes a request, and nobody could then tell whether it will be applied.
            const ready = await probe(address);
            if (ready === false) unready = address;
            if (ready instanceof DioramaError) failures.push(ready);
            if (ready !== true) continue;
            this.addresses = [address, ...this.addresses.filter((other) => other !== address)];
            try {
                return await send(address);
            } catch (error) {
                if (!repeatable || !(error instanceof DioramaError && mayPass(error))) throw error;
                failures.push(error);
            }
        }
        // It may still serve this request, and otherwise it says why not.
        if (unready) return send(unready);
        throw noneServed(failures);
    }
}
