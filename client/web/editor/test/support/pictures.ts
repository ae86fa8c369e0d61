import assert from "node:assert/strict";
import { PNG } from "pngjs";

/** RGBA8, with the top row first. */
export type Pixels = Uint8Array;

export const pixelsOf = (png: Uint8Array): Pixels => PNG.sync.read(Buffer.from(png)).data;

export function encodePng(width: number, height: number, colorAt: (x: number, y: number) => number[]): Uint8Array {
    const image = new PNG({ width, height });
    for (let at = 0; at < width * height; ++at) image.data.set(colorAt(at % width, Math.floor(at / width)), 4 * at);
    return PNG.sync.write(image);
}

/** The share of the pixels in which a colour channel differs by more than `levels` of 255. */
export function shareDiffering(first: Pixels, second: Pixels, levels: number): number {
    assert.equal(first.length, second.length);
    let count = 0;
    for (let at = 0; at < first.length; at += 4) {
        if ([0, 1, 2].some((part) => Math.abs(first[at + part] - second[at + part]) > levels)) ++count;
    }
    return count / (first.length / 4);
}

/** The share of the pixels that are not the colour of the first. */
export function shareDrawn(pixels: Pixels): number {
    return shareDiffering(
        pixels,
        pixels.map((_, at) => pixels[at % 4]),
        4,
    );
}
