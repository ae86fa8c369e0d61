// A client's life across connections: greeting, routing each message, reconnecting and closing.
import { mayPass, noneServed } from "../addresses.js";
import type { ClientEvents, ClientOptions, ConnectionStatus } from "../api.js";
import { encodeFrame } from "../codec/frames.js";
import { emptyTable } from "../codec/reader.js";
import { DioramaError, errorFrom } from "../errors.js";
import type { Delta, Failure, Message, MessageInput, Welcome } from "../generated/schema.js";
import { Listeners } from "../listeners.js";
import { Link, type Dial, type LinkOwner } from "./link.js";
import { Outbox, type Pending } from "./outbox.js";
import { Stream } from "./stream.js";

const protocolVersion = 1;

export type Answer<Type extends Message["type"]> = Extract<Message, { type: Type }>["value"];

/** A part of the client that keeps something going on the server, which a connection's end undoes. */
export interface Feature {
    /** `stranger`: the server does not know this client from an earlier connection. */
    welcomed?(stranger: boolean): void;
    /** A message that answers nothing in the outbox. */
    received?(message: Message): void;
    /** The connection has ended, and another will be tried. */
    lost?(cause: DioramaError): void;
    closed?(reason: DioramaError | undefined): void;
}

export class Session implements LinkOwner {
    readonly listeners = new Listeners<ClientEvents>();
    readonly features = new Set<Feature>();
    readonly outbox = new Outbox();
    readonly stream: Stream;
    status: ConnectionStatus = { state: "connecting" };
    welcome = emptyTable("Welcome") as unknown as Welcome;
    /** Whether the present connection has been welcomed. */
    open = false;

    private readonly link: Link;
    private wasConnected = false;
    private subscription = 0;
    /** Why each address so far did not give the first connection. */
    private readonly firstFailures: DioramaError[] = [];

    constructor(
        private readonly options: ClientOptions,
        private readonly addresses: readonly URL[],
        dial: Dial,
    ) {
        this.stream = new Stream(options, this.listeners, (message) => this.send(message));
        this.link = new Link(addresses, dial, this);
    }

    /** Resolves once the replica holds its view. The first connection is tried once at each address. */
    async start(): Promise<void> {
        // Options that cannot be written are refused here, and not inside an event handler.
        encodeFrame(this.hello());
        encodeFrame(this.stream.subscription(0, this.options.view));
        await new Promise<void>((resolve, reject) => {
            const stop = this.listeners.add("connection", ({ reason }) => {
                stop();
                if (reason) reject(reason);
                else resolve();
            });
            this.link.dial();
        });
    }

    /** Throws if the client is closed. */
    checkUsable(): void {
        if (this.status.state === "closed") throw this.closedError();
    }

    /** With no connection, the message is dropped. */
    send(message: MessageInput): void {
        if (this.open) this.link.send(encodeFrame(message));
    }

    /**
     * Sends a request, and resolves with what `use` makes of its answer. `use` runs before the next message is read.
     * With no message, the request is one that the last batch carried.
     */
    ask<Type extends Message["type"], Result>(
        kind: Pending["kind"],
        message: (request: number) => MessageInput | undefined,
        type: Type,
        use: (answer: Answer<Type>) => Result | Promise<Result>,
    ): Promise<Result> {
        return new Promise((resolve, reject) => {
            this.checkUsable();
            const ticket = this.outbox.newTicket();
            const request = message(ticket);
            const answered = (answer: Message) => {
                if (answer.type === type) resolve(use(answer.value as Answer<Type>));
                else reject(new DioramaError("malformed", "the server's answer does not fit the request"));
                return true;
            };
            this.outbox.add(ticket, { kind, frame: request && encodeFrame(request), answered, failed: reject });
        });
    }

    close(reason?: DioramaError): void {
        if (this.status.state === "closed") return;
        this.link.hangUp("politely");
        this.open = false;
        this.status = { state: "closed", reason };
        this.outbox.abandon(() => true, this.closedError());
        this.stream.close(this.closedError());
        for (const feature of [...this.features]) feature.closed?.(reason);
        this.listeners.tell("connection", this.status);
    }

    opened(): void {
        this.link.send(encodeFrame(this.hello()));
    }

    received(message: Message, bytes: number): void {
        switch (message.type) {
            case "Welcome":
                return this.welcomed(message.value);
            case "Failure":
                return this.failed(message);
            case "Applied":
                return void this.outbox.answer(message.value.sequence, message);
            case "Refused":
                return void this.outbox.answer(message.value.sequence, errorFrom(message.value.error));
            case "Durable":
                return this.outbox.settleUpTo(message.value.sequence);
            case "Delta":
                return this.takeDelta(message.value, bytes);
            case "Subscribed":
                this.stream.subscribed(message.value);
        }
        if ("request" in message.value && this.outbox.answer(message.value.request, message)) return;
        for (const feature of this.features) feature.received?.(message);
    }

    lost(cause: DioramaError): void {
        const reason = this.reasonToClose(cause);
        if (reason) return this.close(reason);
        const news = this.status.state === "connected";
        this.open = false;
        this.status = { state: "connecting", reason: cause };
        this.link.hangUp("abruptly");
        // A daemon that gave up waiting for another is itself well, and the next address may be the other's.
        if (news && cause.code === "timed_out") this.link.stay();
        this.link.redial();
        this.stream.disconnect();
        this.outbox.disconnect(cause);
        for (const feature of [...this.features]) feature.lost?.(cause);
        if (news) this.listeners.tell("connection", this.status);
    }

    private reasonToClose(cause: DioramaError): DioramaError | undefined {
        if (this.wasConnected) return this.options.reconnect === false ? cause : undefined;
        if (!mayPass(cause)) return cause;
        return this.firstFailures.push(cause) < this.addresses.length ? undefined : noneServed(this.firstFailures);
    }

    private closedError(): DioramaError {
        return this.status.reason ?? new DioramaError("unavailable", "the client is closed");
    }

    private hello(): MessageInput {
        const { scene, user, token, create, readOnly } = this.options;
        // A stored scene that has gone was deleted on purpose. An in-memory one may merely have ended with its daemon.
        const mayCreate = create && (!this.wasConnected || this.welcome.settings.in_memory);
        const settings = create === true ? {} : create;
        const identity = this.wasConnected ? this.welcome.identity : undefined;
        const value = {
            version: protocolVersion,
            scene,
            user,
            token: token?.trim(),
            identity,
            read_only: readOnly,
            create: (mayCreate && settings) || undefined,
        };
        return { type: "Hello", value };
    }

    private welcomed(welcome: Welcome): void {
        if (this.open) return;
        if (welcome.version !== protocolVersion) {
            return this.close(new DioramaError("unsupported", `the server chose protocol version ${welcome.version}`));
        }
        const replaced = this.wasConnected && welcome.identity.scene !== this.welcome.identity.scene;
        const stranger = !this.wasConnected || replaced || welcome.identity.client !== this.welcome.identity.client;
        this.welcome = welcome;
        if (replaced) this.stream.forget();
        if (stranger) {
            const reason = replaced
                ? "the scene was replaced by another of its name"
                : "the server has forgotten this client";
            // The unsent ones too: they may build on those before them, or use ids that are no longer this client's.
            this.outbox.abandon(({ kind }) => kind !== "question", new DioramaError("expired", reason));
        }
        this.open = true;
        this.outbox.connect(
            (frame) => this.link.send(frame),
            () => this.stream.wanted && this.stream.connect(welcome, (this.subscription = this.outbox.newTicket())),
        );
        for (const feature of [...this.features]) feature.welcomed?.(stranger);
        if (!this.stream.wanted) this.becomeConnected();
    }

    private becomeConnected(): void {
        if (!this.open || this.status.state !== "connecting") return;
        this.wasConnected = true;
        this.link.proved();
        this.status = { state: "connected" };
        this.listeners.tell("connection", this.status);
    }

    private takeDelta(chunk: Delta, bytes: number): void {
        try {
            if (this.stream.take(chunk, bytes)) this.becomeConnected();
        } catch (error) {
            if (!(error instanceof DioramaError)) throw error;
            this.lost(error);
        }
    }

    private failed(message: { type: "Failure"; value: Failure }): void {
        const { request } = message.value;
        const error = errorFrom(message.value.error);
        if (request === 0 || request === this.subscription) {
            if (mayPass(error)) this.lost(error);
            else this.close(error);
        } else if (!this.outbox.answer(request, error)) {
            for (const feature of this.features) feature.received?.(message);
        }
    }
}
