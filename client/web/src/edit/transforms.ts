// What the transform commands do to a node's local values. They follow protocol/edit.
import type { CommandOf } from "../commands.js";
import {
    affineOf,
    chain,
    columnLengths,
    determinant,
    diagonal,
    distance,
    identity,
    inverse,
    invert,
    isSingular,
    matrixOf,
    numbersOf,
    product,
    quaternionOf,
    transform,
    transformPoint,
    transpose,
    type Affine,
    type Mat3,
} from "../math/matrix.js";
import { frameFrom, nearestRotation } from "../math/rotation.js";
import {
    aboutAxis,
    add,
    compose,
    conjugate,
    length,
    reciprocal,
    rotate,
    rounded,
    subtract,
    times,
    unit,
} from "../math/vector.js";
import type { Node } from "../replica/node.js";
import { anchorShift, innerMatrix, turn2d } from "../replica/shaping.js";
import { parentFrame, signsOf, worldOf, worldParts } from "../replica/world.js";
import type { Mat4, Quat, Vec3 } from "../values.js";

/** Neither rounded nor normalised yet. A value is not finite where the server would refuse the command. */
export interface PoseChange {
    position?: Vec3;
    orientation?: Quat;
    scale?: Vec3;
    pre_matrix?: Mat4 | null;
}

/** All that a "matrix" node does before its orientation. A scale of zero counts as a tiny one, which has an inverse. */
function innerAxes({ state: { scale, attributes } }: Node): Mat3 {
    const tiny = 1e-6 * length(scale) || 1;
    const axes = diagonal([scale[0] || tiny, scale[1] || tiny, scale[2] || tiny]);
    return product(turn2d(attributes), axes, innerMatrix(attributes).linear);
}

/** The local orientation under which the world orientation reads `wanted`. */
function orientationReading(node: Node, wanted: Quat): Quat {
    if (node.compose === "components") {
        return node.inherit_orientation && node.parent
            ? compose(conjugate(node.parent.world_orientation), wanted)
            : wanted;
    }
    const inner = product(innerAxes(node), diagonal(signsOf(worldOf(node).mirrored)));
    const solved = isSingular(inner)
        ? undefined
        : nearestRotation(product(transpose(parentFrame(node).linear), matrixOf(wanted), inverse(inner)));
    return solved ?? compose(compose(node.orientation, conjugate(node.world_orientation)), wanted);
}

export function translated(node: Node, { by, space }: CommandOf<"translate">): PoseChange {
    if (space === "local") by = rotate(node.orientation, by);
    if (space === "world") by = transform(inverse(parentFrame(node).linear), by);
    return { position: add(node.position, by) };
}

export function rotated(node: Node, { by, axis = [0, 0, 0], degrees = NaN, space }: CommandOf<"rotate">): PoseChange {
    const turn = by ? unit(by) : aboutAxis(axis, degrees);
    if (space === "world") return { orientation: orientationReading(node, compose(turn, node.world_orientation)) };
    return { orientation: space === "parent" ? compose(turn, node.orientation) : compose(node.orientation, turn) };
}

export function placedInWorld(node: Node, { position, orientation }: CommandOf<"set_world">): PoseChange {
    return {
        position: position && transformPoint(invert(parentFrame(node)), position),
        orientation: orientation && orientationReading(node, unit(orientation)),
    };
}

export function lookingAt(node: Node, { target, up = [0, 1, 0] }: CommandOf<"look_at">): PoseChange {
    const backward = subtract(node.world_position, target);
    if (node.compose === "components")
        return { orientation: orientationReading(node, quaternionOf(frameFrom(backward, up))) };
    const toParent = inverse(parentFrame(node).linear);
    const inner = innerAxes(node);
    const wanted = frameFrom(transform(toParent, backward), transform(toParent, up));
    return { orientation: quaternionOf(product(wanted, transpose(frameFrom(inner[2], inner[1])))) };
}

/** The pose that does what `remainder` does after the node's present one, if there is such a pose. */
function absorbed(node: Node, remainder: Affine, signs: Vec3): PoseChange | undefined {
    const turn = turn2d(node);
    const axes = product(remainder.linear, matrixOf(node.orientation), turn);
    if (isSingular(axes)) return undefined;
    const [x, y, z] = times(columnLengths(axes), signs);
    const factors: Vec3 = [determinant(remainder.linear) * x * y * z < 0 ? -x : x, y, z];
    const rotation = product(axes, diagonal(reciprocal(factors)), inverse(turn));
    if (!(distance(product(transpose(rotation), rotation), identity) < 1e-5 && determinant(rotation) > 0))
        return undefined;
    const shift = anchorShift(node);
    return {
        position: subtract(transformPoint(remainder, add(node.position, shift)), shift),
        orientation: quaternionOf(rotation),
        scale: times(node.scale, factors),
        pre_matrix: null,
    };
}

function keepingMatrix(node: Node, parent: Node, toParent: Affine): PoseChange {
    const remainder = chain(toParent, parentFrame(node));
    const preMirrored = node.pre_matrix && determinant(affineOf(node.pre_matrix).linear) < 0 ? 1 : 0;
    // With these on its scale, the node's world scale reads as it did.
    const mirrored = worldOf(node.parent ?? node).mirrored ^ worldOf(parent).mirrored ^ preMirrored;
    const signs = signsOf(mirrored);
    const pose = absorbed(node, remainder, signs);
    if (pose) return pose;

    const frame = {
        linear: product(matrixOf(node.orientation), turn2d(node)),
        offset: add(node.position, anchorShift(node)),
    };
    if (mirrored === 0 || isSingular(frame.linear)) return { pre_matrix: rounded(numbersOf(remainder)) };
    const flipped = chain(remainder, frame, { linear: diagonal(signs), offset: [0, 0, 0] }, invert(frame));
    return { scale: times(node.scale, signs), pre_matrix: rounded(numbersOf(flipped)) };
}

/** The local values that give the node's present world matrix under another parent. */
export function keepingWorld(node: Node, parent: Node): PoseChange {
    const toParent = invert(affineOf(parent.world));
    if (node.compose === "matrix") return keepingMatrix(node, parent, toParent);
    const [own, above] = [worldParts(node), worldParts(parent)];
    return {
        position: transformPoint(toParent, node.world_position),
        orientation: node.inherit_orientation
            ? compose(conjugate(above.orientation), own.orientation)
            : own.orientation,
        scale: node.inherit_scale ? times(own.scale, reciprocal(above.scale)) : own.scale,
    };
}
