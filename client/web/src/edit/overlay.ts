import { isObject } from "../codec/checks.js";
import type { Command } from "../commands.js";
import { DioramaError } from "../errors.js";
import type { Journal, Tree } from "../replica/tree.js";
import { Guess } from "./guess.js";

/** A batch that the replica shows before the server has sent its effects. */
export interface Prediction {
    readonly commands: readonly Command[];
    readonly firstArrival: number;
    /** The revision from which deltas hold the batch. */
    revision: number;
    /** Absent while the batch does not fit the replica, and so is not shown. */
    journal?: Journal;
}

/** Predicted nodes come after all that the server has ordered, and each prediction has numbers of its own. */
const firstArrival = 2 ** 52;
const arrivalsPerBatch = 2 ** 24;

/** The batch is applied again after each delta, by when its caller may have reused the arrays. */
function copyOf(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(copyOf);
    if (ArrayBuffer.isView(value)) return structuredClone(value);
    if (!isObject(value) || typeof value.toJSON === "function") return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copyOf(inner)]));
}

/**
 * The optimistic edits on top of a replica. They are taken off for each delta, and those still unconfirmed are put on
 * again, so a delta always meets the server's own tree, and no edit can be shown twice or close a cycle.
 */
export class Overlay {
    private predictions: Prediction[] = [];

    constructor(private readonly tree: Tree) {}

    add(commands: readonly Command[]): Prediction {
        const prediction = {
            commands: copyOf(commands) as Command[],
            firstArrival: (this.predictions.at(-1)?.firstArrival ?? firstArrival) + arrivalsPerBatch,
            revision: Infinity,
        };
        this.predictions.push(prediction);
        this.show(prediction);
        return prediction;
    }

    /** Takes back the batches that failed. */
    withdraw(failed: ReadonlySet<Prediction>): void {
        this.without(() => (this.predictions = this.predictions.filter((prediction) => !failed.has(prediction))));
    }

    /** Runs `applyDelta` on the server's own tree, and drops the predictions that it confirms. */
    beneath(applyDelta: () => void): void {
        this.without(() => {
            applyDelta();
            this.predictions = this.predictions.filter(({ revision }) => revision > this.tree.revision);
        });
    }

    /** A restart may lose revisions. The first delta of the next connection holds every batch that was answered. */
    disconnect(): void {
        for (const prediction of this.predictions) if (prediction.revision !== Infinity) prediction.revision = 0;
    }

    private without(work: () => void): void {
        for (const { journal } of [...this.predictions].reverse()) if (journal) this.tree.revert(journal);
        try {
            work();
        } finally {
            for (const prediction of this.predictions) this.show(prediction);
        }
    }

    private show(prediction: Prediction): void {
        const guess = new Guess(this.tree, prediction.firstArrival);
        prediction.journal = undefined;
        try {
            prediction.journal = this.tree.record(() => prediction.commands.forEach((command) => guess.apply(command)));
        } catch (error) {
            if (!(error instanceof DioramaError)) throw error;
        }
    }
}
