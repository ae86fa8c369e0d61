import type { Quat, Vec3 } from "../values.js";

export const radians = (degrees: number) => degrees * (Math.PI / 180);

export const add = (a: Vec3, b: Vec3): Vec3 => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const subtract = (a: Vec3, b: Vec3): Vec3 => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const scaled = (a: Vec3, factor: number): Vec3 => [a[0] * factor, a[1] * factor, a[2] * factor];
/** Axis by axis. */
export const times = (a: Vec3, b: Vec3): Vec3 => [a[0] * b[0], a[1] * b[1], a[2] * b[2]];
export const reciprocal = (a: Vec3): Vec3 => [1 / a[0], 1 / a[1], 1 / a[2]];
export const dot = (a: Vec3, b: Vec3) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (a: Vec3) => Math.sqrt(dot(a, a));
export const normalized = (a: Vec3) => scaled(a, 1 / length(a));

export function cross(a: Vec3, b: Vec3): Vec3 {
    return [a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]];
}

/** Rounds each number to a 32-bit float, as the server stores it. */
export function rounded<Numbers extends readonly number[]>(numbers: Numbers): Numbers {
    return Array.from(numbers, Math.fround) as readonly number[] as Numbers;
}

export const noRotation: Quat = Object.freeze([0, 0, 0, 1] as const);

export const conjugate = ([x, y, z, w]: Quat): Quat => [-x, -y, -z, w];

export function unit([x, y, z, w]: Quat): Quat {
    const size = Math.sqrt(x * x + y * y + z * z + w * w);
    return [x / size, y / size, z / size, w / size];
}

/** The rotation that does `b` and then `a`. */
export function compose([ax, ay, az, aw]: Quat, [bx, by, bz, bw]: Quat): Quat {
    return [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by + ay * bw + az * bx - ax * bz,
        aw * bz + az * bw + ax * by - ay * bx,
        aw * bw - ax * bx - ay * by - az * bz,
    ];
}

export function rotate([x, y, z, w]: Quat, vector: Vec3): Vec3 {
    const once = cross([x, y, z], vector);
    return add(vector, scaled(add(scaled(once, w), cross([x, y, z], once)), 2));
}

export function aboutAxis(axis: Vec3, degrees: number): Quat {
    const half = radians(degrees) / 2;
    return [...scaled(normalized(axis), Math.sin(half)), Math.cos(half)];
}
