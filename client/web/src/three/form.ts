import {
    Box3,
    BufferAttribute,
    type BufferGeometry,
    DataTexture,
    FloatType,
    RGBAFormat,
    Vector2,
    Vector3,
} from "three";
import type { Geometry } from "../generated/schema.js";
import { dataWidth } from "./shaders.js";

/** A list that is absent or empty is not used. */
export type Vertices = Pick<Geometry, "topology" | "positions"> & Partial<Geometry>;

/** A texture of at least this many RGBA floats, which shaders read as a list. */
export function dataTexture(texels: number): [DataTexture, Float32Array] {
    const width = Math.min(texels, dataWidth);
    const height = Math.ceil(texels / dataWidth);
    const data = new Float32Array(4 * width * height);
    const texture = new DataTexture(data, width, height, RGBAFormat, FloatType);
    texture.needsUpdate = true;
    return [texture, data];
}

/** A geometry's vertices, which all that draw it share on the GPU. */
export class Form {
    readonly box: Box3;
    readonly center = new Vector3();
    /** The length of the box's diagonal. */
    readonly reach: number;
    /** Of each morph target's offsets. */
    readonly morphBoxes: readonly Box3[];
    readonly morphTargets?: DataTexture;
    /** Vertices in a target, and parts in a vertex. */
    readonly morphLayout = new Vector2();
    readonly #attributes = new Map<string, BufferAttribute>();
    readonly #index: BufferAttribute | null;
    #users = 0;

    constructor(readonly vertices: Vertices) {
        const lists = [
            ["position", vertices.positions, 3],
            ["normal", vertices.normals, 3],
            ["vertexTangent", vertices.tangents, 4],
            ["uv", vertices.uv0, 2],
            ["vertexUv1", vertices.uv1, 2],
            ["vertexColor", vertices.colors, 4],
            ["vertexJoints", vertices.joints, 4],
            ["vertexWeights", vertices.weights, 4],
        ] as const;
        for (const [name, list, size] of lists) {
            if (list?.length) this.#attributes.set(name, new BufferAttribute(list, size));
        }
        this.#index = vertices.indices?.length ? new BufferAttribute(vertices.indices, 1) : null;
        this.box = new Box3().setFromArray(vertices.positions);
        this.box.getCenter(this.center);
        this.reach = this.box.min.distanceTo(this.box.max);

        const targets = vertices.morph_targets ?? [];
        this.morphBoxes = targets.map((target) => new Box3().setFromArray(target.positions));
        if (targets.length === 0 || this.box.isEmpty()) return;
        const count = vertices.positions.length / 3;
        const parts = Math.max(
            ...targets.map(({ normals, tangents }) => (tangents.length ? 3 : normals.length ? 2 : 1)),
        );
        const [texture, data] = dataTexture(targets.length * count * parts);
        targets.forEach(({ positions, normals, tangents }, target) => {
            [positions, normals, tangents].forEach((offsets, part) => {
                for (let at = 0; at < offsets.length; ++at) {
                    data[4 * ((target * count + Math.floor(at / 3)) * parts + part) + (at % 3)] = offsets[at];
                }
            });
        });
        this.morphTargets = texture;
        this.morphLayout.set(count, parts);
    }

    attachTo(geometry: BufferGeometry): void {
        for (const [name, attribute] of this.#attributes) geometry.setAttribute(name, attribute);
        geometry.setIndex(this.#index);
        ++this.#users;
    }

    /** three.js frees every attribute of a geometry, so only the last user may still have the shared ones. */
    disposeOf(geometry: BufferGeometry): void {
        if (--this.#users > 0) {
            for (const name of this.#attributes.keys()) geometry.deleteAttribute(name);
            geometry.setIndex(null);
        }
        geometry.dispose();
    }

    dispose(): void {
        this.morphTargets?.dispose();
    }
}
