import type { FrameWatch } from "../api.js";
import { encodeFrame } from "../codec/frames.js";
import { deferred } from "../deferred.js";
import { type DioramaError, errorFrom } from "../errors.js";
import type { Message, MessageInput, Picture, Rendered, ShotInput } from "../generated/schema.js";
import { reportMistake } from "../listeners.js";
import type { Feature, Session } from "./session.js";

export type FrameListener = (picture: Picture, revision: number) => void | Promise<void>;

/** A shot is fixed for a stream of the protocol, so each new aim stops one stream and starts another. */
export class Watch implements FrameWatch, Feature {
    private readonly end = deferred<DioramaError | undefined>();
    readonly ended = this.end.promise;
    private request = 0;
    private aimed = false;
    /** The shot's first frame is being drawn, or the listener has a frame. A new aim waits for either. */
    private busy = false;

    constructor(
        private readonly session: Session,
        private shot: ShotInput,
        private readonly listener: FrameListener,
        private readonly rate: number | undefined,
    ) {
        session.checkUsable();
        this.aim(shot);
        session.features.add(this);
    }

    aim(shot: ShotInput): void {
        // A shot that cannot be written is refused now, and not when its turn comes.
        encodeFrame(this.watching(shot));
        this.shot = shot;
        this.aimed = true;
        if (!this.busy) this.restart();
    }

    stop(): void {
        this.session.send({ type: "StopFrames", value: { stream: this.request } });
        this.closed(undefined);
    }

    welcomed(): void {
        this.request = 0;
        this.restart();
    }

    received({ type, value }: Message): void {
        if (type === "Rendered" && value.request === this.request) void this.show(value);
        if (type === "Failure" && value.request === this.request) this.closed(errorFrom(value.error));
    }

    closed(reason: DioramaError | undefined): void {
        this.session.features.delete(this);
        this.request = 0;
        this.busy = true;
        this.end.resolve(reason);
    }

    private watching(shot: ShotInput): MessageInput {
        return { type: "WatchFrames", value: { request: this.request, shot, rate: this.rate } };
    }

    private restart(): void {
        if (this.request !== 0) this.session.send({ type: "StopFrames", value: { stream: this.request } });
        this.request = this.session.outbox.newTicket();
        this.aimed = false;
        this.busy = true;
        this.session.send(this.watching(this.shot));
    }

    private async show({ request, revision, pictures }: Rendered): Promise<void> {
        this.busy = true;
        try {
            await this.listener(pictures[0], revision);
        } catch (error) {
            reportMistake(error);
        }
        if (request !== this.request) return;
        this.busy = false;
        if (this.aimed) this.restart();
        else this.session.send({ type: "NextFrame", value: { stream: request } });
    }
}
