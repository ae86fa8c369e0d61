// Decodes `Delta.packed`, as docs/encodings.md specifies it.

/** Rows of one field: three or four values for each handle. */
export interface PoseColumn {
    readonly field: "position" | "orientation" | "scale";
    readonly nodes: Uint32Array;
    readonly values: Float32Array;
}

const one = 0x3f800000;
/** `first` is the field's place among a handle's words. The rest are its default words. */
const fields = [
    { name: "position", first: 0, exact: [0, 0, 0], quantised: [0, 0, 0] },
    { name: "orientation", first: 3, exact: [0, 0, 0, one], quantised: [0, 0, 0, 4096] },
    { name: "scale", first: 7, exact: [one, one, one], quantised: [0xfe000, 0xfe000, 0xfe000] },
] as const;
const wordsPerHandle = 10;
const flag = { field: 0x03, quantised: 0x04, absolute: 0x08, sameHandles: 0x10, unknown: 0xe0 };

function damaged(problem: string): never {
    throw new RangeError(`its packed bytes ${problem}`);
}

class Cursor {
    private at = 0;

    constructor(private readonly bytes: Uint8Array) {}

    get left(): number {
        return this.bytes.length - this.at;
    }

    byte(): number {
        return this.take(1)[0];
    }

    varint(): number {
        for (let value = 0, shift = 0; shift < 35; shift += 7) {
            const byte = this.byte();
            value += (byte & 0x7f) * 2 ** shift;
            if (byte < 0x80 && value < 2 ** 32) return value;
        }
        return damaged("have a varint over 32 bits");
    }

    list(count: number): Uint32Array {
        const k = this.byte();
        const classes = this.take(this.varint());
        if (count > 8 * classes.length || classes.at(-1) === 0) damaged("have classes that do not fit their rows");

        // First each number's class, and then the number in its place.
        const numbers = new Uint32Array(count);
        let [row, lastBit, remainderBits] = [0, -1, 0];
        for (let index = 0; index < classes.length; ++index) {
            for (let byte = classes[index]; byte !== 0; byte &= byte - 1) {
                const bit = 8 * index + 31 - Math.clz32(byte & -byte);
                const n = bit - lastBit - 1;
                if (k + n > 32) damaged("have a number over 32 bits");
                numbers[row++] = n;
                remainderBits += n === 0 ? k : k + n - 1;
                lastBit = bit;
            }
        }
        if (row !== count) damaged("have classes that do not fit their rows");

        const remainders = this.take(Math.ceil(remainderBits / 8));
        for (let row = 0, bit = 0; row < count; ++row) {
            const n = numbers[row];
            const width = n === 0 ? k : k + n - 1;
            let remainder = 0;
            for (let got = 0; got < width; got += 8 - ((bit + got) & 7)) {
                remainder |= (remainders[(bit + got) >>> 3] >>> ((bit + got) & 7)) << got;
            }
            bit += width;
            // JavaScript shifts by 32 as it does by 0.
            numbers[row] = (width === 32 ? remainder : remainder & ~(-1 << width)) | (n === 0 ? 0 : 1 << width);
        }
        return numbers;
    }

    private take(length: number): Uint8Array {
        if (length > this.left) damaged("end inside a section");
        return this.bytes.subarray(this.at, (this.at += length));
    }
}

/** Turns quantised words into the bits of their values, in place. */
function dequantise(field: PoseColumn["field"], words: Int32Array, values: Float32Array): void {
    if (field === "orientation") {
        for (let at = 0; at < words.length; at += 4) {
            const x = words[at],
                y = words[at + 1],
                z = words[at + 2],
                w = words[at + 3];
            const size = Math.sqrt(x * x + y * y + z * z + w * w);
            if (size === 0) damaged("have an orientation of zeros");
            for (let part = at; part < at + 4; ++part) values[part] = words[part] / size;
        }
        return;
    }
    for (let at = 0; at < words.length; ++at) {
        const word = words[at];
        if (field === "scale") words[at] = word << 10;
        else if (Math.abs(word) < 2 ** 23) values[at] = word / 1024;
        else words[at] = (Math.abs(word) + 0x45800000) ^ (word & (1 << 31));
    }
}

function join(parts: readonly Uint8Array[]): Uint8Array {
    if (parts.length === 1) return parts[0];
    const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
    let at = 0;
    for (const part of parts) {
        whole.set(part, at);
        at += part.length;
    }
    return whole;
}

export class PackedDecoder {
    /** Each handle's latest words, less their defaults. */
    private words = new Int32Array(0);
    private handleEnd = 0;

    bind(handle: number): void {
        this.handleEnd = Math.max(this.handleEnd, handle + 1);
        this.words.fill(0, handle * wordsPerHandle, (handle + 1) * wordsPerHandle);
    }

    /** Takes the bytes of a delta's chunks, after its handles are bound. */
    decode(parts: readonly Uint8Array[]): PoseColumn[] {
        const cursor = new Cursor(join(parts));
        if (cursor.left > 0) this.makeRoom();
        const columns: PoseColumn[] = [];
        const rows = [0, 0, 0];
        while (cursor.left > 0) {
            const flags = cursor.byte();
            const field = flags & flag.field;
            if (field >= fields.length || flags & flag.unknown) damaged("have unknown flags");
            const nodes = flags & flag.sameHandles ? columns.at(-1)?.nodes : this.readHandles(cursor);
            if (!nodes) damaged("begin with the handles of the section before");
            if ((rows[field] += nodes.length) > this.handleEnd) damaged("have more rows than there are handles");
            columns.push(this.readValues(cursor, flags, nodes));
        }
        return columns;
    }

    private makeRoom(): void {
        if (this.words.length >= this.handleEnd * wordsPerHandle) return;
        const larger = new Int32Array(Math.max(this.handleEnd * wordsPerHandle, 2 * this.words.length));
        larger.set(this.words);
        this.words = larger;
    }

    private readHandles(cursor: Cursor): Uint32Array {
        const count = cursor.varint();
        if (count === 0) damaged("have a section with no rows");
        const handles = cursor.list(count);
        for (let row = 0, handle = -1; row < count; ++row) {
            handle += 1 + handles[row];
            if (handle >= this.handleEnd) damaged("use a handle that is not bound");
            handles[row] = handle;
        }
        return handles;
    }

    private readValues(cursor: Cursor, flags: number, nodes: Uint32Array): PoseColumn {
        const field = fields[flags & flag.field];
        const defaults = flags & flag.quantised ? field.quantised : field.exact;
        const words = new Int32Array(nodes.length * defaults.length);
        for (let part = 0; part < defaults.length; ++part) {
            const numbers = cursor.list(nodes.length);
            for (let row = 0; row < nodes.length; ++row) {
                const kept = nodes[row] * wordsPerHandle + field.first + part;
                const difference = (numbers[row] >>> 1) ^ -(numbers[row] & 1);
                this.words[kept] = (flags & flag.absolute ? 0 : this.words[kept]) + difference;
                words[row * defaults.length + part] = this.words[kept] + defaults[part];
            }
        }
        const values = new Float32Array(words.buffer);
        if (flags & flag.quantised) dequantise(field.name, words, values);
        return { field: field.name, nodes, values };
    }
}
