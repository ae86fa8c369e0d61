// Reads any table of the schemas into plain values. A DataView needs no alignment, and throws past its end.
import { layouts } from "../generated/layouts.js";
import type { Field } from "./layout.js";
import { fromTable } from "./spelling.js";

type Values = Record<string, unknown>;

// A name may begin with a byte order mark.
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
const typedArrays = { ubyte: Uint8Array, ushort: Uint16Array, uint: Uint32Array };
const scalarSizes: Record<string, number> = { bool: 1, ubyte: 1, ushort: 2, ulong: 8, bigint: 8, double: 8 };

/** The bytes that a value takes in a vector or a struct. No struct of the schemas has padding. */
export function sizeOf(type: string): number {
    const layout = layouts[type];
    if (layout?.kind === "tuple") return 4 * layout.length;
    if (layout?.kind === "struct") return layout.fields.reduce((sum, field) => sum + sizeOf(field.type), 0);
    return layout?.kind === "enum" ? 1 : (scalarSizes[type] ?? 4);
}

export function fieldsOf(type: string): readonly Field[] {
    const layout = layouts[type];
    return "fields" in layout ? layout.fields : [];
}

/** What an absent field reads as. */
export function fallbackOf({ type, vector, fallback }: Field): unknown {
    if (vector) return new Reader(new Uint8Array()).items(type, 0, 0);
    if (type === "bigint") return 0n;
    return fallback && layouts[type]?.kind === "table" ? { ...emptyTable(type), ...fallback } : fallback;
}

const emptyTables = new Map<string, Values>();

/** A table with no field present. It is shared. */
export function emptyTable(type: string): Readonly<Values> {
    let table = emptyTables.get(type);
    if (!table) {
        const entries = fieldsOf(type).map((field) => [field.name, fallbackOf(field)] as const);
        table = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
        emptyTables.set(type, table);
    }
    return table;
}

class Reader {
    private readonly view: DataView;

    constructor(private readonly bytes: Uint8Array) {
        this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    }

    /** Reads the table that the offset at `at` points to. */
    table(type: string, at: number): unknown {
        const start = this.follow(at);
        const vtable = start - this.view.getInt32(start, true);
        const slots = this.view.getUint16(vtable, true) / 2 - 2;
        const offsetOf = (slot: number) => (slot < slots ? this.view.getUint16(vtable + 4 + 2 * slot, true) : 0);

        const table = { ...emptyTable(type) };
        for (const field of fieldsOf(type)) {
            const offset = offsetOf(field.slot);
            if (offset === 0) continue;
            const layout = layouts[field.type];
            if (layout?.kind === "union") {
                // An alternative from a later version stays absent.
                const chosen = layout.values[this.view.getUint8(start + offsetOf(field.slot - 1))];
                if (layouts[chosen]) table[field.name] = { type: chosen, value: this.table(chosen, start + offset) };
            } else if (field.vector) {
                const vector = this.follow(start + offset);
                table[field.name] = this.items(field.type, vector + 4, this.view.getUint32(vector, true));
            } else {
                table[field.name] = this.value(field.type, start + offset);
            }
        }
        return fromTable(type, table);
    }

    items(type: string, at: number, count: number): unknown {
        const size = sizeOf(type);
        const bytes = this.span(at, count * size);
        const Typed = layouts[type]?.kind === "tuple" ? Float32Array : typedArrays[type as keyof typeof typedArrays];
        // The copy is aligned, as a frame need not be.
        if (Typed) return new Typed(bytes.slice().buffer);
        const items = new Array<unknown>(count);
        for (let index = 0; index < count; ++index) items[index] = this.value(type, at + index * size);
        return items;
    }

    private value(type: string, at: number): unknown {
        const { view } = this;
        switch (type) {
            case "bool":
                return view.getUint8(at) !== 0;
            case "ubyte":
                return view.getUint8(at);
            case "int":
                return view.getInt32(at, true);
            case "uint":
                return view.getUint32(at, true);
            case "ulong":
                return view.getUint32(at, true) + view.getUint32(at + 4, true) * 2 ** 32;
            case "bigint":
                return view.getBigUint64(at, true);
            case "float":
                return view.getFloat32(at, true);
            case "double":
                return view.getFloat64(at, true);
            case "string":
                return this.text(at);
            case "json": {
                const text = this.text(at);
                return text === "" ? undefined : JSON.parse(text);
            }
        }
        const layout = layouts[type];
        if (layout.kind === "enum") return layout.values[view.getUint8(at)];
        if (layout.kind === "table") return this.table(type, at);
        if (layout.kind === "tuple") {
            return Array.from({ length: layout.length }, (_, index) => view.getFloat32(at + 4 * index, true));
        }
        const struct: Values = {};
        for (const field of fieldsOf(type)) {
            struct[field.name] = this.value(field.type, at);
            at += sizeOf(field.type);
        }
        return struct;
    }

    private follow(at: number): number {
        return at + this.view.getUint32(at, true);
    }

    private span(at: number, length: number): Uint8Array {
        if (at + length > this.bytes.length) throw new RangeError("a list runs past the end");
        // Not subarray: that of a Node Buffer is a Buffer, whose slice does not copy.
        return new Uint8Array(this.bytes.buffer, this.bytes.byteOffset + at, length);
    }

    private text(at: number): string {
        const start = this.follow(at);
        return utf8.decode(this.span(start + 4, this.view.getUint32(start, true)));
    }
}

/** Reads a size-prefixed buffer. It throws if the buffer is broken. */
export function readBuffer(type: string, identifier: string, bytes: Uint8Array): unknown {
    if (bytes.length < 12 || String.fromCharCode(...bytes.subarray(8, 12)) !== identifier) {
        throw new RangeError(`it lacks the identifier ${identifier}`);
    }
    if (new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true) !== bytes.length - 4) {
        throw new RangeError("its size prefix is wrong");
    }
    return new Reader(bytes).table(type, 4);
}
