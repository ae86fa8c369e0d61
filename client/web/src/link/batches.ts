import type { ApplyOptions } from "../api.js";
import { encodeFrame } from "../codec/frames.js";
import type { Command } from "../commands.js";
import { deferred } from "../deferred.js";
import type { Prediction } from "../edit/overlay.js";
import { DioramaError } from "../errors.js";
import type { Message, MessageInput, Receipt, SubmitInput } from "../generated/schema.js";
import type { IdStock } from "./ids.js";
import type { Session } from "./session.js";

const commits = ["durable", "applied", "transient"];

/** Sends batches, shows the optimistic ones, and resolves each at its commit level. */
export class Batches {
    private readonly unsettled = new Set<Promise<unknown>>();
    private failed = new Set<Prediction>();
    private hurrying = false;

    constructor(
        private readonly session: Session,
        private readonly ids: IdStock,
    ) {}

    /** It throws if the batch is refused before it is queued. `wrap` puts the batch inside another message. */
    submit(
        given: readonly Command[],
        options: ApplyOptions,
        wrap?: (batch: SubmitInput & { sequence: number }) => MessageInput,
    ): Promise<Receipt> {
        const { outbox, stream } = this.session;
        const { commit = "durable", gesture } = options;
        const transient = commit === "transient";
        this.check(given, commit);
        const optimistic = options.optimistic && stream.wanted;
        const commands = optimistic ? given.map((command) => this.ids.complete(command)) : given;

        const sequence = outbox.newTicket();
        const batch = { sequence, commands, settled: outbox.settledBefore(sequence), transient, gesture };
        const alone = encodeFrame({ type: "Submit", value: batch });
        let prediction: Prediction | undefined;
        // A batch that a crash lost is applied anew, with another receipt.
        let receipt: Receipt;
        let shown: Promise<void>;
        const outcome = deferred<void>();
        const settled = deferred<void>();

        outbox.add(sequence, {
            kind: transient ? "transient" : "batch",
            frame: wrap ? encodeFrame(wrap(batch)) : alone,
            // Inside a Render, a full queue could refuse a batch that has in fact been applied.
            again: alone,
            answered: (message: Message) => {
                if (message.type !== "Applied") return false;
                receipt = message.value.receipt;
                if (prediction) prediction.revision = receipt.revision;
                // If the client closes first, the batch has still been applied.
                shown = stream.reach(receipt.revision).catch(() => undefined);
                if (commit !== "durable") outcome.resolve(shown);
                return transient;
            },
            settled: () => {
                outcome.resolve(shown);
                settled.resolve();
            },
            failed: (error) => {
                if (prediction) this.withdraw(prediction);
                outcome.reject(error);
                settled.resolve();
            },
        });

        if (!transient) {
            this.unsettled.add(settled.promise);
            void settled.promise.then(() => this.unsettled.delete(settled.promise));
            this.hurry();
        }
        if (optimistic) {
            prediction = stream.overlay.add(commands);
            stream.announce();
        }
        return outcome.promise.then(() => receipt);
    }

    async flush(): Promise<void> {
        await Promise.all(this.unsettled);
    }

    private check(commands: unknown, commit: string): void {
        this.session.checkUsable();
        if (!Array.isArray(commands)) throw new DioramaError("malformed", "a batch must be an array of commands");
        if (!commits.includes(commit))
            throw new DioramaError("invalid_argument", `commit must be one of ${commits.join(", ")}`);
        if (commit === "transient" && !this.session.open) {
            throw new DioramaError("unavailable", "a transient batch does not wait for the connection to return");
        }
    }

    /** A subscriber's answers would wait for the next tick. One Sync after a burst of batches brings them at once. */
    private hurry(): void {
        if (this.hurrying || !this.session.stream.wanted) return;
        this.hurrying = true;
        queueMicrotask(() => {
            this.hurrying = false;
            this.session.send({ type: "Sync", value: { request: this.session.outbox.newTicket() } });
        });
    }

    /** Many can fail at once, and each rollback replays the rest. It is done before any of their callers go on. */
    private withdraw(prediction: Prediction): void {
        if (this.failed.add(prediction).size > 1) return;
        queueMicrotask(() => {
            const { failed } = this;
            this.failed = new Set();
            this.session.stream.overlay.withdraw(failed);
            this.session.stream.announce();
        });
    }
}
