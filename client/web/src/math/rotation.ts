// Rotations from matrices that may scale, shear or flatten.
import type { Quat, Vec3 } from "../values.js";
import {
    cofactors,
    columnLengths,
    diagonal,
    distance,
    multiple,
    norm,
    product,
    quaternionOf,
    sum,
    transform,
    transpose,
    type Mat3,
} from "./matrix.js";
import { compose, cross, dot, length, normalized, reciprocal, rotate, unit } from "./vector.js";

/** A little above what rounding to float32 leaves behind. */
const noise = 1e-6;

function hasSquareCorners([x, y, z]: Mat3): boolean {
    return Math.abs(dot(x, y)) < noise && Math.abs(dot(y, z)) < noise && Math.abs(dot(x, z)) < noise;
}

function anyPerpendicular(direction: Vec3): Vec3 {
    return normalized(cross(Math.abs(direction[1]) < 0.9 ? [0, 1, 0] : [0, 0, -direction[1]], direction));
}

function shortestTurn(from: Vec3, to: Vec3): Quat {
    const w = 1 + dot(from, to);
    return w < noise * noise ? [...anyPerpendicular(from), 0] : unit([...cross(from, to), w]);
}

/** The rotation nearest to a matrix that does not mirror. None if it spans less than a plane, or is not finite. */
export function nearestRotation(matrix: Mat3): Quat | undefined {
    const size = norm(matrix);
    if (!Number.isFinite(size) || size === 0) return undefined;
    const axes = product(matrix, diagonal(reciprocal(columnLengths(matrix))));
    if (hasSquareCorners(axes)) return unit(quaternionOf(axes));

    let estimate = multiple(matrix, 1 / size);
    if (norm(cofactors(estimate)) < noise / 10) return undefined;
    // Newton's iteration for the polar decomposition, in a form that also fills in a flattened axis.
    for (let round = 0, step = 1; round < 16 && step >= 1e-13; ++round) {
        const other = cofactors(estimate);
        const next = multiple(
            sum(multiple(estimate, 1 / norm(estimate)), multiple(other, 1 / norm(other))),
            Math.sqrt(3) / 2,
        );
        step = distance(next, estimate);
        estimate = next;
    }
    return unit(quaternionOf(estimate));
}

/** The same, but where the matrix leaves a choice, the rotation nearest to a hint. */
export function nearestRotationOr(matrix: Mat3, hint: () => Quat): Quat {
    const rotation = nearestRotation(matrix);
    if (rotation) return rotation;
    const near = hint();
    if (!Number.isFinite(norm(matrix)) || norm(matrix) === 0) return near;
    // The matrix takes everything onto one line.
    const lengths = columnLengths(matrix);
    const line = normalized(matrix[lengths.indexOf(Math.max(...lengths))]);
    const source = normalized(transform(transpose(matrix), line));
    return unit(compose(shortestTurn(rotate(near, source), line), near));
}

/** The rotation that takes +Z along `backward`, and +Y as near to `up` as it can. */
export function frameFrom(backward: Vec3, up: Vec3): Mat3 {
    const z = normalized(backward);
    const side = cross(up, z);
    const x = length(side) > 1e-9 * length(up) ? normalized(side) : anyPerpendicular(z);
    return [x, cross(z, x), z];
}
