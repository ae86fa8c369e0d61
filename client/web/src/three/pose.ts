import { Box3, type DataTexture, Matrix4, type ShaderMaterial, Vector2, Vector3 } from "three";
import type { Mesh } from "../commands.js";
import type { AssetId } from "../values.js";
import { Batch, type Stage, writeRows } from "./batch.js";
import type { Drawable } from "./drawable.js";
import { dataTexture } from "./form.js";
import type { DrawnScene } from "./source.js";

const matrix = new Matrix4();
const bind = new Matrix4();
const box = new Box3();

/** A mesh with instances, morphs or a skin, which has batches of its own: see docs/assets.md. */
export class Pose {
    batches: Batch[] = [];
    /** In the world. */
    readonly box = new Box3();
    readonly #world = new Matrix4();
    readonly #morphRange = new Vector2();
    #deformations?: [DataTexture, Float32Array];
    /** What the copies were written for, and the box of each batch of them in the node's space. */
    #copies?: { mesh: Mesh; mirrored: boolean; boxes: Box3[] };

    /** `matrices` holds the instances or the inverse binds, from the asset `source`, and is empty if there are none. */
    constructor(
        private readonly stage: Stage,
        private readonly drawable: Drawable,
        readonly source: AssetId,
        private readonly matrices: Float32Array,
    ) {}

    update(mesh: Mesh, scene: DrawnScene): void {
        const { skinned, copied } = this.drawable.look.parts;
        this.drawable.node.copyWorld(this.#world.elements);
        const joints = skinned ? this.#joints(mesh, scene) : [];
        const each = this.#deform(mesh, joints);
        const mirrored = (joints[0] ?? this.#world).determinant() < 0;
        if (copied) this.#placeCopies(mesh, mirrored, each);
        else this.#placeOne(mirrored, each, joints);
        this.box.makeEmpty();
        for (const batch of this.batches) this.box.union(batch.box);
        this.box.getCenter(this.drawable.center);
    }

    hide(): void {
        for (const batch of this.batches.splice(0)) batch.dispose();
        this.#deformations?.[0].dispose();
        this.#deformations = this.#copies = undefined;
        this.box.makeEmpty();
    }

    #joints(mesh: Mesh, scene: DrawnScene): Matrix4[] {
        const size = new Vector3(...mesh.size);
        return mesh.joints.map((id, index) => {
            // A joint that is no node holds its vertices in the bind pose, under the mesh's own node.
            const joint = this.#world.clone();
            const node = scene.find(id);
            node?.copyWorld(joint.elements);
            if (node && this.matrices.length > 0) joint.multiply(bind.fromArray(this.matrices, 16 * index));
            return joint.scale(size);
        });
    }

    /** Uploads the joints and the morph weights, and returns a box around the morphed vertices. */
    #deform(mesh: Mesh, joints: Matrix4[]): Box3 {
        const { form } = this.drawable.look.parts;
        const morphed = form.box.clone();
        const texels = 3 * joints.length + form.morphBoxes.length;
        if (texels === 0) return morphed;
        if (!this.#deformations || this.#deformations[1].length < 4 * texels) {
            this.#deformations?.[0].dispose();
            this.#deformations = dataTexture(texels);
        }
        const [texture, data] = this.#deformations;
        joints.forEach((joint, index) => writeRows(joint, data, 12 * index));
        this.#morphRange.setScalar(3 * joints.length);
        form.morphBoxes.forEach((offsets, target) => {
            const weight = mesh.morph_weights[target] ?? 0;
            if (weight === 0) return;
            data.set([weight, target], 4 * this.#morphRange.y++);
            if (offsets.isEmpty()) return;
            morphed.min.addScaledVector(weight < 0 ? offsets.max : offsets.min, weight);
            morphed.max.addScaledVector(weight < 0 ? offsets.min : offsets.max, weight);
        });
        texture.needsUpdate = true;
        return morphed;
    }

    #placeOne(mirrored: boolean, each: Box3, joints: Matrix4[]): void {
        if (this.batches[0]?.mirrored !== mirrored) this.#replaceBatches([mirrored])[0].push();
        const [batch] = this.batches;
        this.drawable.write(batch.data, 0);
        batch.commit(each);
        if (joints.length === 0) return;
        // A skinned vertex is an average of where its joints would each put it.
        batch.place(joints.reduce((all, joint) => all.union(box.copy(each).applyMatrix4(joint)), new Box3()));
    }

    /** Copies are in the node's space, so that moving the node uploads none of them. */
    #placeCopies(mesh: Mesh, mirrored: boolean, each: Box3): void {
        if (this.#copies?.mesh !== mesh || this.#copies.mirrored !== mirrored) {
            const size = new Vector3(...mesh.size);
            const batches = this.#replaceBatches([mirrored, !mirrored]);
            for (let first = 0; first < this.matrices.length; first += 16) {
                const batch = batches[matrix.fromArray(this.matrices, first).determinant() < 0 ? 1 : 0];
                const at = batch.push();
                this.drawable.write(batch.data, at, matrix.scale(size));
            }
            for (const batch of batches) batch.commit(each);
            this.#copies = { mesh, mirrored, boxes: batches.map((batch) => batch.box.clone()) };
        }
        this.#copies.boxes.forEach((local, index) =>
            this.batches[index].place(box.copy(local).applyMatrix4(this.#world)),
        );
    }

    #replaceBatches(mirrorings: boolean[]): Batch[] {
        const { look } = this.drawable;
        const old = this.batches;
        this.batches = mirrorings.map((mirrored) => new Batch(this.stage, look, mirrored));
        for (const batch of old) batch.dispose();
        for (const { object } of this.batches) {
            object.onBeforeRender = () => {
                look.uniforms.copiesToWorld.value = this.#world;
                look.uniforms.morphRange.value = this.#morphRange;
                look.uniforms.deformations.value = this.#deformations?.[0] ?? null;
                (object.material as ShaderMaterial).uniformsNeedUpdate = true;
            };
        }
        return this.batches;
    }
}
