import * as three from "three";
import type { Topology } from "../generated/schema.js";
import type { Look, Pass } from "./look.js";

// An instance is the top three rows of its matrix, and then these.
/** Linear RGBA. */
export const tintAt = 12;
/** A mesh's metalness and roughness, or a sprite's region. */
export const parametersAt = 16;
/** What the pick pass draws. */
export const keyAt = 20;
export const instanceLength = 21;

const attributes = [
    ["row0", 4, 0],
    ["row1", 4, 4],
    ["row2", 4, 8],
    ["instanceTint", 4, tintAt],
    ["instanceParameters", 4, parametersAt],
    ["instanceKey", 1, keyAt],
] as const;

type Drawer = three.Mesh | three.LineSegments | three.Points;
const drawers: Record<Topology, new (geometry: three.BufferGeometry, material: three.Material) => Drawer> = {
    triangles: three.Mesh,
    lines: three.LineSegments,
    points: three.Points,
};
/** The square of a coordinate must fit in a float. */
export const drawnReach = 1e18;

export function toLinear(srgb: number): number {
    return srgb <= 0.04045 ? srgb / 12.92 : ((srgb + 0.055) / 1.055) ** 2.4;
}

export function writeRows({ elements }: three.Matrix4, target: Float32Array, at: number): void {
    for (let index = 0; index < 12; ++index) target[at + index] = elements[4 * (index & 3) + (index >> 2)];
}

/** False for an empty box, too. */
export function withinReach({ min, max }: three.Box3): boolean {
    return min.x <= max.x && Math.max(-min.x, -min.y, -min.z, max.x, max.y, max.z) < drawnReach;
}

/** The object that holds every batch. */
export class Stage extends three.Group {
    readonly batches = new Set<Batch>();

    /** Calls `draw` with each batch wearing its material for that pass. */
    during(pass: Pass, draw: () => void): void {
        for (const batch of this.batches) batch.object.material = batch.look.material(pass);
        draw();
        for (const batch of this.batches) batch.object.material = batch.look.material("color");
    }
}

/** One draw call: instances of one look, which are all mirrored or all not. */
export class Batch {
    readonly object: Drawer;
    /** In the world, as of the last commit. */
    readonly box = new three.Box3();
    data = new Float32Array(instanceLength);
    count = 0;
    #buffer!: three.InstancedInterleavedBuffer;
    #geometry: three.InstancedBufferGeometry;

    constructor(
        private readonly stage: Stage,
        readonly look: Look,
        readonly mirrored: boolean,
    ) {
        this.#geometry = this.#newGeometry();
        this.object = new drawers[look.parts.form.vertices.topology](this.#geometry, look.material("color"));
        // Instances are placed in the world. This matrix only makes three.js turn the winding of mirrored ones.
        this.object.matrixAutoUpdate = this.object.matrixWorldAutoUpdate = false;
        this.object.matrixWorld.makeScale(mirrored ? -1 : 1, 1, 1);
        // three.js would meet the bare vertices, where nothing is drawn.
        this.object.raycast = () => {};
        stage.add(this.object);
        stage.batches.add(this);
        ++look.users;
    }

    /** Adds an instance, and returns where in `data` it starts. It may replace `data`. */
    push(): number {
        const at = this.count++ * instanceLength;
        if (at === this.data.length) {
            const [oldData, oldGeometry] = [this.data, this.#geometry];
            this.data = new Float32Array(2 * at);
            this.data.set(oldData);
            this.object.geometry = this.#geometry = this.#newGeometry();
            this.look.parts.form.disposeOf(oldGeometry);
        }
        return at;
    }

    /** Has `data` uploaded, and fits `box` to instances that each fill `each`. */
    commit(each = this.look.parts.form.box): void {
        this.#geometry.instanceCount = this.count;
        this.#buffer.clearUpdateRanges();
        this.#buffer.addUpdateRange(0, this.count * instanceLength);
        this.#buffer.needsUpdate = true;

        const { data } = this;
        const center = each.getCenter(new three.Vector3());
        const half = each.getSize(new three.Vector3()).divideScalar(2);
        const box = new three.Box3();
        for (let axis = 0; axis < 3; ++axis) {
            let [low, high] = [Infinity, -Infinity];
            for (let at = 4 * axis; at < this.count * instanceLength; at += instanceLength) {
                const middle = data[at] * center.x + data[at + 1] * center.y + data[at + 2] * center.z + data[at + 3];
                const reach =
                    Math.abs(data[at]) * half.x + Math.abs(data[at + 1]) * half.y + Math.abs(data[at + 2]) * half.z;
                low = Math.min(low, middle - reach);
                high = Math.max(high, middle + reach);
            }
            box.min.setComponent(axis, low);
            box.max.setComponent(axis, high);
        }
        this.place(box);
    }

    /** Sets the box by which it is culled. */
    place(box: three.Box3): void {
        this.object.visible = withinReach(box);
        if (this.object.visible) this.box.copy(box);
        else this.box.makeEmpty();
        this.#geometry.boundingSphere = this.box
            .getBoundingSphere(new three.Sphere())
            .applyMatrix4(this.object.matrixWorld);
    }

    dispose(): void {
        this.object.removeFromParent();
        this.stage.batches.delete(this);
        this.look.parts.form.disposeOf(this.#geometry);
        --this.look.users;
    }

    #newGeometry(): three.InstancedBufferGeometry {
        const geometry = new three.InstancedBufferGeometry();
        this.look.parts.form.attachTo(geometry);
        this.#buffer = new three.InstancedInterleavedBuffer(this.data, instanceLength).setUsage(three.DynamicDrawUsage);
        for (const [name, size, offset] of attributes) {
            geometry.setAttribute(name, new three.InterleavedBufferAttribute(this.#buffer, size, offset));
        }
        return geometry;
    }
}
