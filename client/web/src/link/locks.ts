import type { Lease } from "../api.js";
import { deferred } from "../deferred.js";
import { DioramaError, errorFrom } from "../errors.js";
import type { Message } from "../generated/schema.js";
import type { Ref } from "../values.js";
import type { Feature, Session } from "./session.js";

const defaultSeconds = 30;

/** A lock that is renewed three times in each of its terms. */
class RenewedLease implements Lease, Feature {
    private readonly end = deferred<DioramaError | undefined>();
    readonly ended = this.end.promise;
    private timer: ReturnType<typeof setTimeout> | undefined;
    /** The request number of the renewal that is unanswered. */
    private renewal: number | undefined;

    constructor(
        private readonly session: Session,
        readonly node: number,
        public seconds: number,
    ) {
        session.features.add(this);
        this.schedule();
    }

    get held(): boolean {
        return this.session.features.has(this);
    }

    async release(): Promise<void> {
        if (!this.held) return;
        this.closed(undefined);
        try {
            await release(this.session, this.node, false);
        } catch (error) {
            if (this.session.status.state === "connected" && !isGone(error)) throw error;
        }
    }

    /** Taking it again would hide that others may have changed the subtree meanwhile. */
    lost(cause: DioramaError): void {
        this.closed(cause);
    }

    received({ type, value }: Message): void {
        if (type === "Roster") {
            const { connection } = this.session.welcome;
            if (!value.locks.some((lock) => lock.node === this.node && lock.connection === connection)) {
                this.closed(new DioramaError("expired", "the lock was broken, or ran out"));
            }
        } else if (type === "LockTaken" && value.request === this.renewal) {
            this.renewal = undefined;
            this.schedule();
        } else if (type === "Failure" && value.request === this.renewal) {
            this.closed(errorFrom(value.error));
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
        this.session.send({
            type: "TakeLock",
            value: { request, node: this.node, seconds: this.seconds, renew: true },
        });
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
export function lock(session: Session, node: Ref, seconds = defaultSeconds): Promise<Lease> {
    return session.ask(
        "question",
        (request) => ({ type: "TakeLock", value: { request, node, seconds } }),
        "LockTaken",
        (taken) => {
            for (const lease of session.features) {
                if (!(lease instanceof RenewedLease) || lease.node !== taken.lock.node) continue;
                lease.seconds = seconds;
                lease.schedule();
                return lease;
            }
            return new RenewedLease(session, taken.lock.node, seconds);
        },
    );
}
