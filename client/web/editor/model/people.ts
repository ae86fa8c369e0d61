// The others in a scene.
import type { Color, Participant, Pose } from "../../src/index.js";

/** None is near the amber of one's own selection. */
const palette = ["#5fb3ff", "#ff7eb6", "#4fdcb0", "#b79bff", "#b5e061", "#5fe0ec", "#ff8f80", "#e58ff0"];

export interface Person {
    readonly connection: number;
    readonly name: string;
    /** For CSS and three.js. */
    readonly color: string;
    readonly selection: readonly number[];
    readonly viewpoint?: Pose;
}

export function toHex(color: readonly number[]): string {
    const bytes = color.slice(0, 3).map((part) => Math.round(255 * Math.min(Math.max(part, 0), 1)));
    return `#${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

export function fromHex(hex: string, alpha = 1): Color {
    const part = (at: number) => parseInt(hex.slice(at, at + 2), 16) / 255;
    return [part(1), part(3), part(5), alpha];
}

/** A user has the same colour on every page and every visit. */
export function colorOfUser(user: string): string {
    return palette[[...user].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 65521, 0) % palette.length];
}

export function personOf({ connection, user, presence }: Participant): Person {
    // Only `user` is vouched for, so another name never hides it.
    const name = presence.name && presence.name !== user ? `${user} (${presence.name})` : user;
    // White is the default, and a dark colour would not show.
    const rgb = presence.color?.slice(0, 3) ?? [0];
    const color = Math.max(...rgb) > 0.5 && Math.min(...rgb) < 1 ? toHex(rgb) : colorOfUser(user);
    return { connection, name, color, selection: presence.selection, viewpoint: presence.viewpoint };
}
