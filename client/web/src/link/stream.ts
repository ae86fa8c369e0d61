// A connection's deltas, and what waits for them.
import type { ClientEvents, ClientOptions } from "../api.js";
import { expand } from "../codec/frames.js";
import { Overlay } from "../edit/overlay.js";
import { DioramaError, messageOf } from "../errors.js";
import type { Delta, MessageInput, ResumePoint, Subscribed, Welcome } from "../generated/schema.js";
import type { Listeners } from "../listeners.js";
import { Applier } from "../replica/applier.js";
import { Tree } from "../replica/tree.js";
import type { Ref } from "../values.js";

interface Wait {
    revision: number;
    readonly resolve: () => void;
    readonly reject: (error: DioramaError) => void;
}

/** What lasts only as long as one connection. */
class Flow {
    chunks: Delta[] = [];
    /** From a Subscribed whose delta has not come. */
    nextRoots: readonly number[] | undefined;
    deltas = 0;
    acknowledged = 0;
    unacknowledgedBytes = 0;

    constructor(readonly welcome: Welcome) {}
}

export class Stream {
    readonly tree = new Tree();
    readonly overlay = new Overlay(this.tree);
    private readonly applier = new Applier(this.tree);
    /** What the replica holds, and in which epoch its revision counts. */
    private baseline: { roots: readonly number[]; epoch: bigint } | undefined;
    private flow: Flow | undefined;
    private waits: Wait[] = [];
    private eventsMissed = false;

    constructor(
        private readonly options: ClientOptions,
        private readonly listeners: Listeners<ClientEvents>,
        private readonly send: (message: MessageInput) => void,
    ) {}

    get wanted(): boolean {
        return this.options.subscribe ?? true;
    }

    get roots(): readonly number[] {
        return this.baseline?.roots ?? [];
    }

    subscription(request: number, roots: readonly Ref[] | undefined, resume?: ResumePoint): MessageInput {
        const { encoding = "packed", compress, rate } = this.options;
        return { type: "Subscribe", value: { request, roots, resume, encoding, compress, rate } };
    }

    connect(welcome: Welcome, request: number): void {
        this.flow = new Flow(welcome);
        this.tree.topId = welcome.subtree;
        const resume = this.baseline && { epoch: this.baseline.epoch, revision: this.tree.revision };
        // By id, because the names may since have come to mean other nodes, or none.
        this.send(this.subscription(request, this.baseline?.roots ?? this.options.view, resume));
    }

    disconnect(): void {
        this.flow = undefined;
        this.overlay.disconnect();
        // A restart may lose the revisions that they wait for. The next delta is newer than them all.
        for (const wait of this.waits) wait.revision = 0;
    }

    /** The scene has been replaced by another of its name. */
    forget(): void {
        this.baseline = undefined;
        this.eventsMissed = true;
    }

    close(reason: DioramaError): void {
        for (const { reject } of this.waits.splice(0)) reject(reason);
    }

    /** Resolves once the replica has reached a revision of the present connection. */
    reach(revision: number): Promise<void> {
        // Until a connection's first delta, the replica's revision may be one of another epoch.
        const reached = !!this.flow?.deltas && this.tree.revision >= revision;
        return !this.wanted || reached ? Promise.resolve() : this.nextDelta(revision);
    }

    nextDelta(revision = 0): Promise<void> {
        return new Promise((resolve, reject) => this.waits.push({ revision, resolve, reject }));
    }

    subscribed({ roots }: Subscribed): void {
        if (this.flow) this.flow.nextRoots = roots;
    }

    /** Returns whether that completed a delta. It throws `damaged` if the delta does not fit the replica. */
    take(chunk: Delta, bytes: number): boolean {
        const { flow } = this;
        if (!flow) return false;
        flow.unacknowledgedBytes += bytes;
        try {
            if (flow.chunks[flow.chunks.push(expand(chunk)) - 1].more) return false;
            this.overlay.beneath(() => this.applier.apply(flow.chunks));
        } catch (error) {
            // No scene has this epoch, so the next delta is a snapshot.
            if (this.baseline) this.baseline.epoch = 0n;
            this.eventsMissed = true;
            throw new DioramaError("damaged", `a delta does not fit the replica: ${messageOf(error)}`);
        }
        this.finish(flow, flow.chunks.splice(0));
        return true;
    }

    /** Tells the listeners what optimistic edits have changed. */
    announce(): void {
        const update = this.tree.report();
        if (Object.values(update).some((nodes: unknown[]) => nodes.length > 0)) this.listeners.tell("update", update);
    }

    private finish(flow: Flow, chunks: Delta[]): void {
        if (flow.nextRoots) this.baseline = { roots: flow.nextRoots, epoch: flow.welcome.epoch };
        flow.nextRoots = undefined;
        this.acknowledge(flow, chunks.length > 1);

        this.waits = this.waits.filter((wait) => {
            if (wait.revision > this.tree.revision) return true;
            wait.resolve();
            return false;
        });

        const missed = this.eventsMissed || chunks.some((chunk) => chunk.events_missed);
        this.eventsMissed = false;
        this.listeners.tell("update", this.tree.report());
        if (missed) this.listeners.tell("eventsMissed");
        for (const event of chunks.flatMap((chunk) => chunk.events)) this.listeners.tell("event", event);
    }

    private acknowledge(flow: Flow, chunked: boolean): void {
        const { window_deltas, window_bytes } = flow.welcome;
        const outstanding = ++flow.deltas - flow.acknowledged;
        if (!chunked && 2 * outstanding < window_deltas && 2 * flow.unacknowledgedBytes < window_bytes) return;
        this.send({ type: "Received", value: { deltas: flow.deltas } });
        flow.acknowledged = flow.deltas;
        flow.unacknowledgedBytes = 0;
    }
}
