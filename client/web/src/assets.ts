// The assets that have a structure: see docs/assets.md. Lists of vectors are read as flat typed arrays.
import { readBuffer } from "./codec/reader.js";
import { writeBuffer } from "./codec/writer.js";
import { DioramaError, messageOf } from "./errors.js";
import type { Geometry, GeometryInput, Matrices, MatricesInput, Surface, SurfaceInput } from "./generated/schema.js";

function decode(type: string, identifier: string, bytes: Uint8Array): unknown {
    try {
        return readBuffer(type, identifier, bytes);
    } catch (error) {
        throw new DioramaError("malformed", `this is not a ${type.toLowerCase()} asset: ${messageOf(error)}`);
    }
}

export const decodeGeometry = (bytes: Uint8Array) => decode("Geometry", "DGEO", bytes) as Geometry;
export const decodeSurface = (bytes: Uint8Array) => decode("Surface", "DSUR", bytes) as Surface;
/** Sixteen numbers for each matrix, column-major. */
export const decodeMatrices = (bytes: Uint8Array) => (decode("Matrices", "DMAT", bytes) as Matrices).matrices;

export const encodeGeometry = (geometry: GeometryInput) => writeBuffer("Geometry", "DGEO", geometry);
export const encodeSurface = (surface: SurfaceInput) => writeBuffer("Surface", "DSUR", surface);
export const encodeMatrices = (matrices: Required<MatricesInput>["matrices"]) =>
    writeBuffer("Matrices", "DMAT", { matrices });
