// The plain values of a scene. Right-handed, Y up, seconds and degrees.

export type Vec2 = readonly [x: number, y: number];
export type Vec3 = readonly [x: number, y: number, z: number];
export type Vec4 = readonly [x: number, y: number, z: number, w: number];
export type Quat = readonly [x: number, y: number, z: number, w: number];
/** Sixteen numbers, column-major. */
export type Mat4 = readonly number[];
/** sRGB, from 0 to 1. */
export type Color = readonly [r: number, g: number, b: number, a: number];
/** Without its alpha, a colour is opaque. */
export type ColorInput = Color | readonly [r: number, g: number, b: number];

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };
/** In a command it is merged by key, and `null` removes a key. */
export type Metadata = { readonly [key: string]: Json };

/** An id or a name. For a node, a name that starts with "/" is a path from the root. */
export type Ref = number | string;
/** An asset's SHA-256, as 64 lower-case hexadecimal digits. */
export type AssetId = string;

export const rootId = 0;
