// One WebSocket after another: dialling, keeping alive, giving up and trying again.
import { decodeFrame, encodeFrame } from "../codec/frames.js";
import { DioramaError, messageOf } from "../errors.js";
import type { Message } from "../generated/schema.js";
import { limits } from "../limits.js";
import { Rotation } from "./rotation.js";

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
const longestRetryMs = 500;
const beatMs = 500;
const heartbeat = () => encodeFrame({ type: "Heartbeat", value: {} });

export class Link {
    private socket: Socket | undefined;
    private open = false;
    private timer: ReturnType<typeof setTimeout> | undefined;
    private readonly rotation: Rotation;
    private url = "";
    private silentMs = 0;
    private sentAt = 0;
    private retryMs = firstRetryMs;

    constructor(
        addresses: readonly URL[],
        private readonly dialler: Dial,
        private readonly owner: LinkOwner,
    ) {
        this.rotation = new Rotation(addresses);
    }

    /** Connects to the next address. */
    dial(): void {
        this.url = new URL("v1/ws", this.rotation.next(performance.now())).href.replace(/^http/, "ws");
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
        this.silentMs = 0;
        this.timer = setTimeout(() => this.watch(), beatMs);
    }

    /** Waits longer each time, until `proved`. The jitter spreads out the clients of a daemon that restarts. */
    redial(): void {
        this.timer = setTimeout(() => this.dial(), this.retryMs * (0.5 + Math.random() / 2));
        this.retryMs = Math.min(2 * this.retryMs, longestRetryMs);
    }

    /** The next dial tries the same address once more. */
    stay(): void {
        this.rotation.stay();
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
        this.silentMs = 0;
        this.owner.opened();
    }

    /** It counts beats and not the clock, so that a page that was busy or asleep does not blame the server. */
    private watch(): void {
        const patienceMs = this.rotation.patienceMs ?? (this.open ? limits.silenceMs : limits.handshakeMs);
        if ((this.silentMs += beatMs) > patienceMs) {
            this.rotation.noteSilence(performance.now());
            return this.giveUp(`${this.url} was silent for ${patienceMs / 1000} s`);
        }
        this.keepAlive();
        this.timer = setTimeout(() => this.watch(), beatMs);
    }

    private keepAlive(): void {
        if (performance.now() - this.sentAt >= limits.heartbeatMs) this.send(heartbeat());
    }

    private receive(data: unknown): void {
        this.silentMs = 0;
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
