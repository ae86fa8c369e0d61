type Listener = (...values: never) => void;

/** One listener's mistake must not stop the others, nor the client. */
export function reportMistake(error: unknown): void {
    console.error("A listener of a Diorama client failed:", error);
}

export class Listeners<Events extends Record<keyof Events, unknown[]>> {
    private readonly byName = new Map<keyof Events, Set<{ listener: Listener }>>();
    private readonly queue: (() => void)[] = [];

    add<Name extends keyof Events>(name: Name, listener: (...values: Events[Name]) => void): () => void {
        const entries = this.byName.get(name) ?? new Set();
        const entry = { listener };
        this.byName.set(name, entries.add(entry));
        return () => void entries.delete(entry);
    }

    /** News that a listener causes waits its turn, so that all listeners hear things in the order they happened. */
    tell<Name extends keyof Events>(name: Name, ...values: Events[Name]): void {
        const entries = this.byName.get(name);
        const busy = this.queue.length > 0;
        for (const entry of entries ?? []) {
            this.queue.push(() => entries?.has(entry) && entry.listener(...(values as never)));
        }
        if (busy) return;
        for (const call of this.queue) {
            try {
                call();
            } catch (error) {
                reportMistake(error);
            }
        }
        this.queue.length = 0;
    }
}
