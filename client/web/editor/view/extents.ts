import { Box3, Matrix4, Vector3 } from "three";
import type { SceneNode } from "../../src/index.js";
import type { SceneBinding } from "../../src/three/index.js";

/** A subtree is measured again only after this many times as long as it last took, so a huge one cannot stall a drag. */
const patience = 20;
const negligibleMs = 2;

interface Measured {
    readonly box: Box3;
    stale: boolean;
    readonly validUntil: number;
}

/** With no binding there are no assets, so only shapes and sprites have a size. */
function expandByShapes(target: Box3, node: SceneNode, fromWorld: Matrix4): void {
    for (const entity of node.entities) {
        const box = new Box3();
        if (entity.type === "sprite") box.setFromPoints([new Vector3(), new Vector3(...node.size, 0)]);
        if (entity.type === "mesh" && !entity.geometry) {
            const flat = entity.shape === "plane" || entity.shape === "grid";
            box.setFromCenterAndSize(
                new Vector3(),
                new Vector3(...entity.size.map(Math.abs)).multiply(new Vector3(1, +!flat, 1)),
            );
        }
        target.union(box.applyMatrix4(new Matrix4().fromArray(node.world).premultiply(fromWorld)));
    }
}

/** The boxes around subtrees, each in the space of its top. */
export class Extents {
    binding?: SceneBinding;
    #measured = new Map<SceneNode, Measured>();
    #asked = new Map<SceneNode, Measured>();
    #timer?: ReturnType<typeof setTimeout>;

    /** `onDue` is called once a box that was given out of date can be measured again. */
    constructor(private readonly onDue: () => void) {}

    invalidate(): void {
        for (const measured of this.#measured.values()) measured.stale = true;
    }

    /** Forgets those that were not asked for since the last call. */
    prune(): void {
        this.#measured = this.#asked;
        this.#asked = new Map();
    }

    /** Empty if the subtree draws nothing. */
    of(top: SceneNode): Box3 {
        let measured = this.#measured.get(top);
        const waitMs = (measured?.validUntil ?? 0) - performance.now();
        if (!measured || (measured.stale && waitMs <= 0)) {
            measured = this.#measure(top);
        } else if (measured.stale) {
            clearTimeout(this.#timer);
            this.#timer = setTimeout(this.onDue, waitMs);
        }
        this.#measured.set(top, measured);
        this.#asked.set(top, measured);
        return measured.box;
    }

    #measure(top: SceneNode): Measured {
        const start = performance.now();
        const fromWorld = new Matrix4().fromArray(top.world).invert();
        const box = new Box3();
        for (let stack = [top], node; (node = stack.pop());) {
            if (!node.visible) continue;
            if (this.binding) this.binding.expandByNode(box, node, fromWorld);
            else expandByShapes(box, node, fromWorld);
            for (const child of node.children) stack.push(child);
        }
        const tookMs = performance.now() - start;
        return { box, stale: false, validUntil: tookMs < negligibleMs ? 0 : start + patience * tookMs };
    }
}
