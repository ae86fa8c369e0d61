import type { HeldLock } from "../api.js";
import { deferred } from "../deferred.js";
import { DioramaError } from "../errors.js";
import type { Message } from "../generated/schema.js";
import type { Ref } from "../values.js";
import type { Feature, Session } from "./session.js";

const defaultSeconds = 30;

/** A lock that is renewed three times in each of its terms. */
class Lease implements HeldLock, Feature {
    private readonly end = deferred<DioramaError | undefined>();
    readonly ended = this.end.promise;
    private timer: ReturnType<typeof setTimeout> | undefined;
    /** The request number of the renewal that is unanswered. */
    private renewal: number | undefined;
    /** The one that holds it. */
    private connection: number | undefined;

    constructor(
        private readonly session: Session,
        readonly node: number,
        public seconds: number,
    ) {
        this.connection = session.welcome.connection;
        session.features.add(this);
        this.schedule();
    }

    get held(): boolean {
        return this.session.features.has(this);
    }

    async release(): Promise<void> {
        if (!this.held) return;
        this.closed(undefined);
        // A lock ends with its connection anyway.
        if (!this.session.open) return;
        try {
            await release(this.session, this.node, false);
        } catch (error) {
            if (this.session.status.state === "connected" && !isGone(error)) throw error;
        }
    }

    welcomed(): void {
        this.connection = undefined;
        this.renew();
    }

    received({ type, value }: Message): void {
        if (type === "Roster") {
            // After a reconnect, it is in no roster until it has been taken again.
            if (this.connection !== this.session.welcome.connection) return;
            if (!value.locks.some((lock) => lock.node === this.node && lock.connection === this.connection)) {
                this.closed(new DioramaError("expired", "the lock was broken, or ran out"));
            }
        } else if (type === "LockTaken" && value.request === this.renewal) {
            this.renewal = undefined;
            this.connection = value.lock.connection;
            this.schedule();
        } else if (type === "Failure" && value.request === this.renewal) {
            this.closed(DioramaError.from(value.error));
        }
    }

    closed(reason: DioramaError | undefined): void {
        clearTimeout(this.timer);
        this.session.features.delete(this);
        this.end.resolve(reason);
    }

    schedule(): void {
        clearTimeout(this.timer);
        this.timer = setTimeout(() => this.renew(), (this.seconds * 1000) / 3);
    }

    private renew(): void {
        const request = (this.renewal = this.session.outbox.newTicket());
        // A mere renewal cannot take back a lock that was broken while it was on its way.
        const renew = this.connection !== undefined;
        this.session.send({ type: "TakeLock", value: { request, node: this.node, seconds: this.seconds, renew } });
    }
}

const isGone = (error: unknown) =>
    error instanceof DioramaError && ["not_found", "locked", "expired"].includes(error.code);

export function release(session: Session, node: Ref, force: boolean): Promise<void> {
    return session.ask(
        "order",
        (request) => ({ type: "ReleaseLock", value: { request, node, force } }),
        "Done",
        () => {},
    );
}

/** Locking a node that the client already holds renews that lock, and gives the same object. */
export function lock(session: Session, node: Ref, seconds = defaultSeconds): Promise<HeldLock> {
    return session.ask(
        "question",
        (request) => ({ type: "TakeLock", value: { request, node, seconds } }),
        "LockTaken",
        (taken) => {
            for (const lease of session.features) {
                if (!(lease instanceof Lease) || lease.node !== taken.lock.node) continue;
                lease.seconds = seconds;
                lease.schedule();
                return lease;
            }
            return new Lease(session, taken.lock.node, seconds);
        },
    );
}
