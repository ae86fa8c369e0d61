// The frames of a connection.
import { decompress } from "fzstd";
import { DioramaError } from "../errors.js";
import type { Delta, Frame, Message, MessageInput } from "../generated/schema.js";
import { limits } from "../limits.js";
import { readBuffer } from "./reader.js";
import { writeBuffer } from "./writer.js";

const identifier = "DIOR";

export function encodeFrame(message: MessageInput): Uint8Array {
    const frame = writeBuffer("Frame", identifier, { message });
    if (frame.length <= limits.messageBytes) return frame;
    throw new DioramaError(
        "limit_exceeded",
        `a message may have ${limits.messageBytes} bytes, and not ${frame.length}`,
    );
}

/** Gives nothing for a message from a later version, and throws if the frame is broken. */
export function decodeFrame(frame: Uint8Array): Message | undefined {
    return (readBuffer("Frame", identifier, frame) as Frame).message;
}

/** The size that a Zstandard frame's header states for its content: see RFC 8878, section 3.1.1.1. */
function contentSize(frame: Uint8Array): number {
    const descriptor = frame[4];
    const singleSegment = (descriptor >> 5) & 1;
    const width = [singleSegment, 2, 4, 8][descriptor >> 6];
    if (width === 0 || (descriptor & 3) !== 0)
        throw new RangeError("its compressed chunk has no size, or needs a dictionary");
    const start = 6 - singleSegment;
    return (
        frame.subarray(start, start + width).reduceRight((size, byte) => size * 256 + byte, 0) + (width === 2 ? 256 : 0)
    );
}

/** The chunk itself, or the one that it holds compressed. */
export function expand(chunk: Delta): Delta {
    if (chunk.compressed.length === 0) return chunk;
    const size = contentSize(chunk.compressed);
    if (size > limits.messageBytes) throw new RangeError("its compressed chunk is too large");
    const inner = decodeFrame(decompress(chunk.compressed, new Uint8Array(size)));
    if (inner?.type === "Delta" && inner.value.compressed.length === 0) return inner.value;
    throw new RangeError("its compressed chunk holds no plain delta");
}
