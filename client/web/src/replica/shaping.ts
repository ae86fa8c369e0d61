// The terms that a node's attributes add to its matrix. docs/scene-model.md defines each.
import type { Attributes, NodeCamera } from "../generated/schema.js";
import { chain, identity, invert, type Affine, type Mat3 } from "../math/matrix.js";
import { frameFrom } from "../math/rotation.js";
import { cross, length, radians, subtract } from "../math/vector.js";
import type { Vec2, Vec3 } from "../values.js";

const isZero = (pair: Vec2) => pair[0] === 0 && pair[1] === 0;

/** Whether the matrix is more than the parent's times T · R · S. */
export function isShaped({ compose, rotation_2d, skew, anchor, size, node_camera, pre_matrix }: Attributes): boolean {
    const pivots = anchor[0] * size[0] !== 0 || anchor[1] * size[1] !== 0;
    return compose !== "matrix" || !isZero(rotation_2d) || !isZero(skew) || pivots || !!node_camera || !!pre_matrix;
}

export const anchorPoint = ({ anchor, size }: Attributes): Vec3 => [anchor[0] * size[0], anchor[1] * size[1], 0];

/** What `ignore_anchor` adds to the position. */
export const anchorShift = (attributes: Attributes): Vec3 =>
    attributes.ignore_anchor ? anchorPoint(attributes) : [0, 0, 0];

export function turn2d({ rotation_2d }: Attributes): Mat3 {
    const [x, y] = rotation_2d.map(radians);
    return [
        [Math.cos(y), -Math.sin(y), 0],
        [Math.sin(x), Math.cos(x), 0],
        [0, 0, 1],
    ];
}

function viewMatrix({ eye, center, up }: NodeCamera): Affine {
    const backward = subtract(eye, center);
    const defined = length(cross(backward, up)) > 1e-7 * length(backward) * length(up);
    return defined ? invert({ linear: frameFrom(backward, up), offset: eye }) : { linear: identity, offset: [0, 0, 0] };
}

/** The skew, and then the node's camera. */
export function innerMatrix({ skew, node_camera }: Attributes): Affine {
    const [x, y] = skew.map((degrees) => Math.tan(radians(degrees)));
    const skewed: Affine = {
        linear: [
            [1, y, 0],
            [x, 1, 0],
            [0, 0, 1],
        ],
        offset: [0, 0, 0],
    };
    return node_camera ? chain(skewed, viewMatrix(node_camera)) : skewed;
}
