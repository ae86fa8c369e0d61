import { Matrix4, Vector3 } from "three";
import type { Mesh, Sprite } from "../commands.js";
import type { Color } from "../values.js";
import { drawnReach, keyAt, parametersAt, tintAt, toLinear, writeRows } from "./batch.js";
import type { Look } from "./look.js";
import type { Page } from "./opaque.js";
import type { Pose } from "./pose.js";
import type { DrawnNode } from "./source.js";

const matrix = new Matrix4();
const size = new Vector3();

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

    // The last colour that was written, and its linear values, which are costly to work out at each move.
    #color?: Color;
    #tint: readonly number[] = [];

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
        const { center, reach } = this.look.parts.form;
        this.center.copy(center).applyMatrix4(this.#sized(matrix));
        let largest = 0;
        for (let at = 0; at < 12; ++at) largest = Math.max(largest, Math.abs(matrix.elements[at]));
        return largest * reach + this.center.length() < drawnReach;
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
        if (color !== this.#color) this.#tint = color.map((value, part) => (part < 3 ? toLinear(value) : value));
        this.#color = color;
        for (let part = 0; part < 4; ++part) data[at + tintAt + part] = this.#tint[part];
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
