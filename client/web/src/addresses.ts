// Where a daemon, or a cluster's daemons, are.
import { DioramaError } from "./errors.js";

const defaultPort = 7400;

function parseAddress(text: string): URL {
    const bare = !text.includes("://") || text.startsWith("tcp://");
    const host = text.replace("tcp://", "").replace(/\/$/, "");
    const whole = bare ? `http://${host}${/:\d+(\/|$)/.test(host) ? "" : `:${defaultPort}`}` : text;
    try {
        const url = new URL(
            whole
                .replace(/^ws/, "http")
                .replace(/\/v1\/ws$/, "")
                .replace(/\/?$/, "/"),
        );
        if (/^https?:$/.test(url.protocol) && !text.startsWith("unix:/")) return url;
    } catch {
        // It is refused below.
    }
    throw new DioramaError(
        "invalid_argument",
        `${JSON.stringify(text)} is not a server address. Use http://HOST:PORT, or the same with https, ws or wss`,
    );
}

/** Each ends in a slash. In a web page the default is the page's own origin. */
export function parseAddresses(server?: string | readonly string[]): URL[] {
    const page = typeof location === "object" && /^https?:$/.test(location.protocol) ? location.origin : undefined;
    const texts = [server ?? page ?? `127.0.0.1:${defaultPort}`].flat().flatMap((list) => list.split(","));
    const given = texts.map((text) => text.trim()).filter(Boolean);
    return (given.length > 0 ? given : [""]).map(parseAddress);
}

export function isOnThisMachine({ hostname }: URL): boolean {
    return /^(localhost|127(\.\d+){3}|\[::1])$/.test(hostname);
}

/** Whether the fault lies with the daemon that was tried, so that another, or a later try, may do better. */
export function mayPass({ code }: DioramaError): boolean {
    return code === "unavailable" || code === "timed_out";
}

/** One error that names what went wrong at each address. */
export function noneServed(failures: readonly DioramaError[]): DioramaError {
    if (failures.length === 1) return failures[0];
    const causes = failures.map(({ message }) => message).join("; ");
    return new DioramaError("unavailable", `none of the addresses served: ${causes}`);
}
