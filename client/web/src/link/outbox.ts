// What the client has been asked to send, until it is answered for good.
import { DioramaError } from "../errors.js";
import type { Message } from "../generated/schema.js";
import { limits } from "../limits.js";

export interface Pending {
    /**
     * After a lost connection, a batch and a question go again. An order goes only if it has not yet gone, and a
     * transient batch does not.
     */
    readonly kind: "batch" | "transient" | "order" | "question";
    /** None if it travels inside the entry before it. */
    readonly frame?: Uint8Array;
    /** What a batch is sent again as. */
    readonly again?: Uint8Array;
    /** Returns whether that is its last answer. */
    answered(message: Message): boolean;
    /** It is a batch that has been applied, and is now durable. */
    settled?(): void;
    failed(error: DioramaError): void;
}

interface Entry extends Pending {
    readonly ticket: number;
    sent: boolean;
    /** On this connection. */
    applied: boolean;
}

export class Outbox {
    /** A ticket is a batch's sequence number, or a request's number. Sequence numbers need only rise. */
    private lastTicket = 0;
    private readonly entries = new Map<number, Entry>();
    /** These two are subsets of the entries, in order. */
    private readonly waiting = new Set<Entry>();
    private readonly sentBatches = new Set<Entry>();
    private bytes = 0;
    private durable = 0;
    /** Absent while there is no connection. */
    private send: ((frame: Uint8Array) => void) | undefined;

    newTicket(): number {
        return ++this.lastTicket;
    }

    /** For a new batch: the number up to which none will be sent again. */
    settledBefore(ticket: number): number {
        const [oldest] = this.sentBatches.size > 0 ? this.sentBatches : this.waiting;
        return (oldest?.ticket ?? ticket) - 1;
    }

    /** Tickets must come in rising order. */
    add(ticket: number, pending: Pending): void {
        if (pending.frame && this.bytes > limits.unsettledBytes) {
            throw new DioramaError(
                "limit_exceeded",
                `over ${limits.unsettledBytes} bytes await an answer; flush first`,
            );
        }
        const entry = { ...pending, ticket, sent: false, applied: false };
        this.bytes += entry.frame?.length ?? 0;
        this.entries.set(ticket, entry);
        this.waiting.add(entry);
        this.pump();
    }

    /** Returns false if nothing here has that ticket. */
    answer(ticket: number, answer: Message | DioramaError): boolean {
        const entry = this.entries.get(ticket);
        if (!entry) return false;
        if (answer instanceof DioramaError) {
            this.remove(entry).failed(answer);
        } else if (entry.answered(answer)) {
            this.remove(entry);
        } else {
            entry.applied = true;
            if (ticket <= this.durable) this.remove(entry).settled?.();
        }
        this.pump();
        return true;
    }

    settleUpTo(ticket: number): void {
        this.durable = Math.max(this.durable, ticket);
        for (const entry of this.sentBatches) {
            if (entry.ticket > ticket) break;
            if (entry.applied) this.remove(entry).settled?.();
        }
        this.pump();
    }

    /** The batches that were sent before go first, so that their answers come before any delta that holds them. */
    connect(send: (frame: Uint8Array) => void, subscribe: () => void): void {
        for (const { again } of this.sentBatches) if (again) send(again);
        subscribe();
        this.send = send;
        this.pump();
    }

    disconnect(cause: DioramaError): void {
        this.send = undefined;
        this.durable = 0;
        this.waiting.clear();
        for (const entry of this.entries.values()) {
            entry.applied = false;
            if (!this.sentBatches.has(entry)) this.waiting.add(entry);
        }
        this.abandon(({ kind, sent }) => kind === "transient" || (kind === "order" && sent), cause);
    }

    /** Fails entries whose answers will never come. */
    abandon(wanted: (entry: { kind: Pending["kind"]; sent: boolean }) => boolean, cause: DioramaError): void {
        for (const entry of [...this.entries.values()].filter(wanted)) {
            const uncertain = entry.sent && entry.kind !== "question";
            const doubt =
                uncertain && new DioramaError("expired", `it may or may not have been applied: ${cause.message}`);
            this.remove(entry).failed(doubt || cause);
        }
    }

    private remove(entry: Entry): Entry {
        this.entries.delete(entry.ticket);
        this.waiting.delete(entry);
        this.sentBatches.delete(entry);
        this.bytes -= entry.frame?.length ?? 0;
        return entry;
    }

    private pump(): void {
        if (!this.send) return;
        for (const entry of this.waiting) {
            if (entry.kind === "batch") {
                // The server keeps only its newest answers, so no batch may get too far ahead of one that is unsettled.
                const [oldest = entry] = this.sentBatches;
                if (entry.ticket - oldest.ticket >= limits.unsettledBatches) return;
                this.sentBatches.add(entry);
            }
            this.waiting.delete(entry);
            entry.sent = true;
            if (entry.frame) this.send(entry.frame);
        }
    }
}
