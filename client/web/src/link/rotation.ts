// Which of a cluster's addresses to try next, and how long to wait for it. It reads no clock.
import { limits } from "../limits.js";

/** Trying a silent daemon is slow, so it is passed over while the others take on its scenes. */
const passedOverMs = 10_000;

export class Rotation {
    private readonly entries: { url: URL; patienceMs: number; silentAt: number }[];
    private index = -1;
    private staying = false;

    constructor(addresses: readonly URL[]) {
        this.entries = addresses.map((url) => ({ url, patienceMs: limits.clusterSilenceMs, silentAt: -Infinity }));
    }

    /** How long the present address may be silent. Undefined if there is no other to go to. */
    get patienceMs(): number | undefined {
        return this.entries.length > 1 ? this.entries[this.index].patienceMs : undefined;
    }

    /** The next address is the present one again. */
    stay(): void {
        this.staying = true;
    }

    next(now: number): URL {
        if (this.staying) {
            this.staying = false;
            return this.entries[this.index].url;
        }
        const passedOver = this.entries.map(({ silentAt }) => now - silentAt < passedOverMs);
        do this.index = (this.index + 1) % this.entries.length;
        while (passedOver[this.index] && passedOver.includes(false));

        const entry = this.entries[this.index];
        if (now - entry.silentAt >= limits.silenceMs) entry.patienceMs = limits.clusterSilenceMs;
        return entry.url;
    }

    /** The next try has twice the patience, in case the daemon or the link is merely slow. */
    noteSilence(now: number): void {
        const entry = this.entries[this.index];
        entry.silentAt = now;
        entry.patienceMs = Math.min(2 * entry.patienceMs, limits.silenceMs);
    }
}
