import { Batch, instanceLength, type Stage } from "./batch.js";
import type { Drawable } from "./drawable.js";
import type { Look } from "./look.js";

/** A change uploads its whole page, and a page is one draw call. */
const pageInstances = 2048;

export interface Page {
    readonly batch: Batch;
    /** In the order of the batch's instances. */
    readonly members: Drawable[];
}

/** Opaque meshes, whose order does not matter. So each keeps its place in a page, and costs nothing while it rests. */
export class OpaqueLayer {
    /** The pages of each look that have room. */
    readonly #roomy = new Map<Look, Set<Page>>();
    readonly #changed = new Set<Page>();

    constructor(private readonly stage: Stage) {}

    /** Adds it, or rewrites it. */
    put(drawable: Drawable): void {
        if (drawable.page?.batch.mirrored !== drawable.mirrored) this.remove(drawable);
        const page = drawable.page ?? this.#add(drawable);
        drawable.write(page.batch.data, drawable.indexInPage * instanceLength);
        this.#changed.add(page);
    }

    remove(drawable: Drawable): void {
        const { page, indexInPage } = drawable;
        if (!page) return;
        const { batch, members } = page;
        const last = --batch.count;
        batch.data.copyWithin(indexInPage * instanceLength, last * instanceLength, (last + 1) * instanceLength);
        members[indexInPage] = members[last];
        members[indexInPage].indexInPage = indexInPage;
        members.pop();
        drawable.page = undefined;
        this.#roomyOf(batch.look).add(page);
        this.#changed.add(page);
    }

    commit(): void {
        for (const page of this.#changed) {
            if (page.members.length > 0) {
                page.batch.commit();
                continue;
            }
            const roomy = this.#roomyOf(page.batch.look);
            roomy.delete(page);
            if (roomy.size === 0) this.#roomy.delete(page.batch.look);
            page.batch.dispose();
        }
        this.#changed.clear();
    }

    #add(drawable: Drawable): Page {
        const { look, mirrored } = drawable;
        const roomy = this.#roomyOf(look);
        const found = [...roomy].find(({ batch }) => batch.mirrored === mirrored);
        const page = found ?? { batch: new Batch(this.stage, look, mirrored), members: [] };
        page.batch.push();
        drawable.page = page;
        drawable.indexInPage = page.members.push(drawable) - 1;
        if (page.members.length < pageInstances) roomy.add(page);
        else roomy.delete(page);
        return page;
    }

    #roomyOf(look: Look): Set<Page> {
        const roomy = this.#roomy.get(look) ?? new Set();
        this.#roomy.set(look, roomy);
        return roomy;
    }
}
