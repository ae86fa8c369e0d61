import { Batch, type Stage } from "./batch.js";
import type { Drawable } from "./drawable.js";
import type { Look } from "./look.js";

/** Things that blend, so are drawn in a given order. Each run of one look is a batch. */
export class OrderedLayer {
    #runs: Batch[] = [];
    #open?: Batch;
    #order = 0;
    /** The batches of the last fill, for this one to use again. */
    readonly #spare = new Map<Look, [plain: Batch[], mirrored: Batch[]]>();

    /** Its batches take the values of `renderOrder` from `firstOrder` up. */
    constructor(
        private readonly stage: Stage,
        private readonly firstOrder: number,
    ) {}

    /** Replaces the contents with what `fill` appends. */
    refill(fill: () => void): void {
        for (const batch of this.#runs.reverse()) {
            const spare = this.#spare.get(batch.look) ?? [[], []];
            spare[+batch.mirrored].push(batch);
            this.#spare.set(batch.look, spare);
        }
        this.#runs = [];
        this.#open = undefined;
        this.#order = this.firstOrder;
        fill();
        for (const batch of this.#runs) batch.commit();
        for (const batch of [...this.#spare.values()].flat(2)) batch.dispose();
        this.#spare.clear();
    }

    append(drawable: Drawable): void {
        if (drawable.pose) {
            for (const batch of drawable.pose.batches) batch.object.renderOrder = this.#order++;
            this.#open = undefined;
            return;
        }
        const batch = this.runOf(drawable.look, drawable.mirrored);
        const at = batch.push();
        drawable.write(batch.data, at);
    }

    /** The batch to which an instance of that look is to be added next. */
    runOf(look: Look, mirrored: boolean): Batch {
        if (this.#open?.look === look && this.#open.mirrored === mirrored) return this.#open;
        const batch = this.#spare.get(look)?.[+mirrored].pop() ?? new Batch(this.stage, look, mirrored);
        batch.count = 0;
        batch.object.renderOrder = this.#order++;
        this.#runs.push(batch);
        return (this.#open = batch);
    }
}
