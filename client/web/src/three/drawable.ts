import { Box3, Matrix4, Vector3 } from "three";
import type { Mesh, Sprite } from "../commands.js";
import { keyAt, parametersAt, tintAt, toLinear, withinReach, writeRows } from "./batch.js";
import type { Look } from "./look.js";
import type { Page } from "./opaque.js";
import type { Pose } from "./pose.js";
import type { DrawnNode } from "./source.js";

const matrix = new Matrix4();
const size = new Vector3();
const box = new Box3();

/** A mesh or a sprite whose assets have arrived. */
export class Drawable {
    /** For a mesh with instances, morphs or a skin. */
    pose?: Pose;
    /** Where an opaque mesh with no pose is, while it is shown. */
    page?: Page;
    indexInPage = 0;

    // As of the last `locate`.
    mirrored = false;
    readonly center = new Vector3();

    /** `key` is what the pick pass draws it as. */
    constructor(
        readonly node: DrawnNode,
        public entity: Mesh | Sprite,
        readonly look: Look,
        readonly key: number,
    ) {}

    /** Catches up with its node, and says whether it is somewhere that can be drawn. */
    locate(): boolean {
        this.node.copyWorld(matrix.elements);
        // Before the size, which would hide the sign if it were zero.
        this.mirrored = this.entity.type === "mesh" && matrix.determinant() < 0;
        box.copy(this.look.parts.form.box).applyMatrix4(this.#sized(matrix)).getCenter(this.center);
        return withinReach(box);
    }

    /** From its vertices to the world. */
    placement(target: Matrix4): Matrix4 {
        this.node.copyWorld(target.elements);
        return this.#sized(target);
    }

    /** Writes it as an instance of a batch. */
    write(data: Float32Array, at: number, placement = this.placement(matrix)): void {
        const { entity } = this;
        const color = entity.type === "mesh" ? entity.material.color : entity.color;
        writeRows(placement, data, at);
        for (let part = 0; part < 3; ++part) data[at + tintAt + part] = toLinear(color[part]);
        data[at + tintAt + 3] = color[3];
        if (entity.type === "mesh") {
            data[at + parametersAt] = entity.material.metallic;
            data[at + parametersAt + 1] = entity.material.roughness;
        } else {
            data.set(entity.region_origin, at + parametersAt);
            data.set(entity.region_size, at + parametersAt + 2);
        }
        data[at + keyAt] = this.key;
    }

    #sized(world: Matrix4): Matrix4 {
        return world.scale(
            this.entity.type === "mesh" ? size.fromArray(this.entity.size) : size.set(...this.node.size, 1),
        );
    }
}
