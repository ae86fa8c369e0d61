// One WebSocket after another: dialling, keeping alive, giving up and trying again.
import { decodeFrame, encodeFrame } from "../codec/frames.js";
import { DioramaError, messageOf } from "../errors.js";
import type { Message } from "../generated/schema.js";
import { limits } from "../limits.js";

/** What a browser's WebSocket and that of the package `ws` have in common. */
export interface Socket {
    binaryType: string;
    addEventListener(name: "open" | "close", listener: () => void): void;
    addEventListener(name: "error", listener: (event: object) => void): void;
    addEventListener(name: "message", listener: (event: { data: unknown }) => void): void;
    send(frame: Uint8Array): void;
    close(): void;
    /** Closes with no handshake. */
    terminate?(): void;
}

export type Dial = (url: string) => Socket;

export interface LinkOwner {
    opened(): void;
    received(message: Message, bytes: number): void;
    /** The socket is gone, and none follows until `redial`. */
    lost(cause: DioramaError): void;
}

const firstRetryMs = 50;
const longestRetryMs = 2000;
const heartbeat = () => encodeFrame({ type: "Heartbeat", value: {} });

export class Link {
    private socket: Socket | undefined;
    private open = false;
    private timer: ReturnType<typeof setTimeout> | undefined;
    private heardAt = 0;
    private sentAt = 0;
    private retryMs = firstRetryMs;

    constructor(
        private readonly url: string,
        private readonly dialler: Dial,
        private readonly owner: LinkOwner,
    ) {}

    dial(): void {
        let socket: Socket;
        try {
            socket = this.socket = this.dialler(this.url);
        } catch (error) {
            return this.giveUp(`cannot connect to ${this.url}: ${messageOf(error)}`);
        }
        // A socket that has been given up may still have events on their way.
        const current = () => this.socket === socket;
        let detail = "";
        socket.binaryType = "arraybuffer";
        socket.addEventListener("open", () => current() && this.greet());
        socket.addEventListener("message", ({ data }) => current() && this.receive(data));
        socket.addEventListener("error", (event) => (detail = "message" in event ? `: ${String(event.message)}` : ""));
        socket.addEventListener("close", () => {
            if (current())
                this.giveUp(`${this.open ? "lost the connection to" : "cannot connect to"} ${this.url}${detail}`);
        });
        this.timer = setTimeout(() => this.giveUp(`no answer from ${this.url}`), limits.handshakeMs);
    }

    /** Waits longer each time, until `proved`. The jitter spreads out the clients of a daemon that restarts. */
    redial(): void {
        this.timer = setTimeout(() => this.dial(), this.retryMs * (0.5 + Math.random() / 2));
        this.retryMs = Math.min(2 * this.retryMs, longestRetryMs);
    }

    proved(): void {
        this.retryMs = firstRetryMs;
    }

    send(frame: Uint8Array): void {
        if (!this.open) return;
        this.sentAt = performance.now();
        this.socket?.send(frame);
    }

    /** Tells the owner nothing. */
    hangUp(manner: "politely" | "abruptly"): void {
        const { socket } = this;
        clearTimeout(this.timer);
        this.socket = undefined;
        this.open = false;
        if (manner === "abruptly" && socket?.terminate) socket.terminate();
        else socket?.close();
    }

    private greet(): void {
        this.open = true;
        this.heardAt = this.sentAt = performance.now();
        clearTimeout(this.timer);
        this.watch();
        this.owner.opened();
    }

    private watch(): void {
        if (performance.now() - this.heardAt >= limits.silenceMs) {
            return this.giveUp(`the server was silent for ${limits.silenceMs / 1000} s`);
        }
        this.keepAlive();
        this.timer = setTimeout(() => this.watch(), limits.heartbeatMs / 5);
    }

    private keepAlive(): void {
        if (performance.now() - this.sentAt >= limits.heartbeatMs) this.send(heartbeat());
    }

    private receive(data: unknown): void {
        this.heardAt = performance.now();
        // A hidden tab's timers may fire only once a minute, but its messages still arrive.
        this.keepAlive();
        const frame = data instanceof ArrayBuffer ? new Uint8Array(data) : new Uint8Array();
        let message;
        try {
            message = decodeFrame(frame);
        } catch (error) {
            return this.giveUp(`the server sent a bad frame: ${messageOf(error)}`);
        }
        if (message) this.owner.received(message, frame.length);
    }

    private giveUp(reason: string): void {
        this.hangUp("abruptly");
        this.owner.lost(new DioramaError("unavailable", reason));
    }
}
