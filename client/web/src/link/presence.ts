import type { Roster } from "../api.js";
import { asReceived } from "../codec/writer.js";
import { DioramaError } from "../errors.js";
import type { Message, Participant, Presence, PresenceInput } from "../generated/schema.js";
import { limits } from "../limits.js";
import type { Feature, Session } from "./session.js";

/** The server ends a connection whose presence is over a limit. */
function checked(input: PresenceInput): Presence {
    const presence = asReceived("Presence", input) as Presence;
    const bytes = (text = "") => new TextEncoder().encode(text).length;
    const sizes = [
        ["name", bytes(presence.name), limits.userNameBytes, "bytes"],
        ["selection", presence.selection.length, limits.selectedNodes, "nodes"],
        ["data", bytes(JSON.stringify(presence.data)), limits.presenceDataBytes, "bytes"],
    ] as const;
    for (const [field, size, most, unit] of sizes) {
        if (size > most)
            throw new DioramaError("limit_exceeded", `${field}: has ${size} ${unit}, of at most ${most}`, { field });
    }
    return presence;
}

/** Shows this client's presence, and follows the roster. */
export class Company implements Feature {
    roster: Roster = { participants: [], locks: [] };
    private readonly participants = new Map<number, Participant>();
    private following = false;
    private presence: Presence | undefined;
    private unsent = false;
    private pause: ReturnType<typeof setTimeout> | undefined;

    constructor(private readonly session: Session) {
        session.features.add(this);
    }

    follow(): void {
        if (!this.following) this.askForRoster();
        this.following = true;
    }

    show(presence: PresenceInput | null): void {
        this.session.checkUsable();
        this.presence = presence ? checked(presence) : undefined;
        this.unsent = true;
        if (!this.pause) this.sendLatest();
        this.follow();
    }

    welcomed(): void {
        if (this.presence) this.session.send({ type: "SetPresence", value: { presence: this.presence } });
        if (this.following) this.askForRoster();
    }

    received({ type, value }: Message): void {
        if (type !== "Roster") return;
        if (value.whole) this.participants.clear();
        for (const connection of value.gone) this.participants.delete(connection);
        for (const participant of value.participants) this.participants.set(participant.connection, participant);
        this.roster = { participants: [...this.participants.values()], locks: value.locks };
        this.askForRoster();
        this.session.listeners.tell("roster", this.roster);
    }

    closed(): void {
        clearTimeout(this.pause);
    }

    private askForRoster(): void {
        this.session.send({ type: "NextRoster", value: {} });
    }

    /** No more often than the others can be told. */
    private sendLatest(): void {
        this.pause = undefined;
        if (!this.unsent) return;
        this.unsent = false;
        this.session.send({ type: "SetPresence", value: { presence: this.presence } });
        this.pause = setTimeout(() => this.sendLatest(), 1000 / limits.rosterRateHz);
    }
}
