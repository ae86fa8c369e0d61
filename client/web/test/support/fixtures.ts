import { PNG } from "pngjs";
import type { GeometryInput } from "../../src/node.js";

export const identity = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

export const triangle = {
    positions: [
        [0, 0, 0],
        [1, 0, 0],
        [0, 1, 0],
    ],
} as const satisfies GeometryInput;

/** One pixel. */
export const redPng = new Uint8Array(
    PNG.sync.write(Object.assign(new PNG({ width: 1, height: 1 }), { data: Buffer.of(255, 0, 0, 255) })),
);
