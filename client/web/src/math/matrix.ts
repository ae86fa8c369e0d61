import type { Mat4, Quat, Vec3 } from "../values.js";
import { add, cross, dot, length, scaled } from "./vector.js";

/** Three columns. */
export type Mat3 = readonly [Vec3, Vec3, Vec3];

export interface Affine {
    readonly linear: Mat3;
    readonly offset: Vec3;
}

// prettier-ignore
export const diagonal = ([x, y, z]: Vec3): Mat3 => [[x, 0, 0], [0, y, 0], [0, 0, z]];
export const identity = diagonal([1, 1, 1]);

export const mapColumns = (m: Mat3, change: (column: Vec3, index: number) => Vec3): Mat3 => [
    change(m[0], 0),
    change(m[1], 1),
    change(m[2], 2),
];

export const transform = (m: Mat3, v: Vec3) => add(add(scaled(m[0], v[0]), scaled(m[1], v[1])), scaled(m[2], v[2]));
export const product = (...factors: Mat3[]) =>
    factors.reduce((a, b) => mapColumns(b, (column) => transform(a, column)));
export const transpose = (m: Mat3) => mapColumns(m, (_, row) => [m[0][row], m[1][row], m[2][row]]);
export const multiple = (m: Mat3, factor: number) => mapColumns(m, (column) => scaled(column, factor));
export const sum = (a: Mat3, b: Mat3) => mapColumns(a, (column, index) => add(column, b[index]));
export const cofactors = (m: Mat3): Mat3 => [cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])];
export const determinant = (m: Mat3) => dot(m[0], cross(m[1], m[2]));
export const inverse = (m: Mat3) => multiple(transpose(cofactors(m)), 1 / determinant(m));
export const columnLengths = (m: Mat3): Vec3 => [length(m[0]), length(m[1]), length(m[2])];
export const norm = (m: Mat3) => length(columnLengths(m));
export const distance = (a: Mat3, b: Mat3) => norm(sum(a, multiple(b, -1)));

/** Whether the columns are as good as dependent, whatever their lengths. */
export function isSingular(m: Mat3): boolean {
    const [x, y, z] = columnLengths(m);
    return !(Math.abs(determinant(m)) > 1e-14 * x * y * z);
}

export function matrixOf([x, y, z, w]: Quat): Mat3 {
    return [
        [1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)],
        [2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)],
        [2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)],
    ];
}

/** Of a rotation matrix. */
export function quaternionOf([[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]]: Mat3): Quat {
    // Each row is the quaternion times four times one of its own components. The largest is the most precise.
    const rows: Quat[] = [
        [1 + xx - yy - zz, xy + yx, zx + xz, yz - zy],
        [xy + yx, 1 + yy - xx - zz, yz + zy, zx - xz],
        [zx + xz, yz + zy, 1 + zz - xx - yy, xy - yx],
        [yz - zy, zx - xz, xy - yx, 1 + xx + yy + zz],
    ];
    const best = [0, 1, 2].reduce((most, index) => (rows[index][index] > rows[most][most] ? index : most), 3);
    const [x, y, z, w] = rows[best];
    const factor = 0.5 / Math.sqrt(rows[best][best]);
    return [x * factor, y * factor, z * factor, w * factor];
}

export function affineOf(m: Mat4): Affine {
    const column = (at: number): Vec3 => [m[at], m[at + 1], m[at + 2]];
    return { linear: [column(0), column(4), column(8)], offset: column(12) };
}

export const numbersOf = ({ linear: [x, y, z], offset }: Affine) => [...x, 0, ...y, 0, ...z, 0, ...offset, 1];
export const transformPoint = (a: Affine, point: Vec3) => add(transform(a.linear, point), a.offset);

export function chain(...factors: Affine[]): Affine {
    return factors.reduce((a, b) => ({ linear: product(a.linear, b.linear), offset: transformPoint(a, b.offset) }));
}

export function invert(a: Affine): Affine {
    const linear = inverse(a.linear);
    return { linear, offset: scaled(transform(linear, a.offset), -1) };
}
