import type { NodeField } from "../scene.js";
import type { DrawnNode, DrawnUpdate } from "./source.js";

const undrawnFields = new Set<NodeField>(["name", "metadata", "paused"]);
const orderFields = new Set<NodeField>(["place", "z_order", "visible"]);

/** Gathers updates between frames into the nodes that must be looked at again. */
export class ChangeTracker {
    /** The nodes whose entities are new. */
    readonly redressed = new Set<DrawnNode>();
    /** Those that have gone and left something to remove. */
    readonly gone = new Set<DrawnNode>();
    /** Whether the draw order may be another. */
    reordered = true;
    /** The tops of subtrees that have moved, appeared or vanished. */
    readonly #moved = new Set<DrawnNode>();
    readonly #hidden = new Set<DrawnNode>();
    /** Even a bare node may have been a skin's joint. */
    #shrunk = false;

    /** A page in the background draws no frames, so `isDressed` keeps what came and went meanwhile from piling up. */
    constructor(
        root: DrawnNode,
        private readonly isDressed: (node: DrawnNode) => boolean,
    ) {
        const all = [root];
        for (const node of all) for (const child of node.children) all.push(child);
        this.note({ created: all, changed: [], destroyed: [], left: [] });
    }

    get idle(): boolean {
        return !this.#shrunk && this.redressed.size + this.#moved.size === 0;
    }

    /** As of the last `drainMoved`. */
    isHidden(node: DrawnNode): boolean {
        return this.#hidden.has(node);
    }

    note({ created, changed, destroyed, left }: DrawnUpdate): void {
        for (const node of [...destroyed, ...left]) {
            for (const set of [this.redressed, this.#moved, this.#hidden]) set.delete(node);
            if (this.isDressed(node)) this.gone.add(node);
            this.#shrunk = true;
        }
        for (const node of created) {
            if (node.entities.length > 0) this.redressed.add(node);
            this.#moved.add(node);
            this.reordered = true;
        }
        for (const { node, fields } of changed) {
            for (const field of fields) {
                if (field === "entities") this.redressed.add(node);
                else if (!undrawnFields.has(field)) this.#moved.add(node);
                this.reordered ||= orderFields.has(field);
            }
        }
    }

    /** Visits, once each and parents first, every node whose world matrix or visibility may have changed. */
    drainMoved(visit: (node: DrawnNode) => void): void {
        this.#shrunk = false;
        /** Nodes with nothing moved at or above them, so that no chain is climbed twice. */
        const resting = new Set<DrawnNode>();
        for (let top of this.#moved) {
            const above: DrawnNode[] = [];
            for (let node = top.parent; node && !resting.has(node); node = node.parent) {
                if (!this.#moved.has(node)) above.push(node);
                else [top, above.length] = [node, 0];
            }
            for (const node of above) resting.add(node);

            const stack = [top];
            for (let node; (node = stack.pop());) {
                this.#moved.delete(node);
                if (!node.visible || (node.parent && this.#hidden.has(node.parent))) this.#hidden.add(node);
                else this.#hidden.delete(node);
                visit(node);
                for (const child of node.children) stack.push(child);
            }
        }
    }
}
