// Writes any table of the schemas from plain values. Whatever is given is written, be it 0 or false.
import { Builder } from "flatbuffers";
import { DioramaError } from "../errors.js";
import { layouts } from "../generated/layouts.js";
import { choice, float, isList, jsonText, Misfit, mustBe, objectOf, whole, within } from "./checks.js";
import type { Field } from "./layout.js";
import { fieldsOf, readBuffer, sizeOf } from "./reader.js";
import { isWrapper, toTable } from "./spelling.js";

type Values = Record<string, unknown>;

/** Above what the server takes, and low enough to stop at a value that holds itself. */
const depthMax = 256;
const utf8 = new TextEncoder();

const isInline = (type: string) => !["string", "json", "table", "union"].includes(layouts[type]?.kind ?? type);
const alignmentOf = (type: string): number => {
    const layout = layouts[type];
    if (layout?.kind === "struct") return alignmentOf(layout.fields[0].type);
    return layout?.kind === "tuple" ? 4 : sizeOf(type);
};

const keysOfTables = new Map<string, Set<string>>();

/** A command's properties are spelled beside its own fields. */
function keysOf(type: string): Set<string> {
    let keys = keysOfTables.get(type);
    if (!keys) {
        keys = new Set(
            fieldsOf(type).flatMap((field) => (field.type === "Properties" ? [...keysOf(field.type)] : field.name)),
        );
        keysOfTables.set(type, keys);
    }
    return keys;
}

function checkKeys(type: string, values: Values): void {
    const keys = keysOf(type);
    for (const key in values) {
        if (!keys.has(key) && values[key] !== undefined) {
            throw new Misfit(`is not a field here; use one of ${[...keys].join(", ")}`, key);
        }
    }
}

class Writer {
    readonly builder = new Builder(256);
    private depth = 0;

    table(type: string, value: unknown, fallback?: unknown): number {
        const values = toTable(type, value, fallback);
        checkKeys(type, values);
        if (++this.depth > depthMax) throw new DioramaError("limit_exceeded", `values nest over ${depthMax} deep`);
        const offset = this.fields(type, values);
        --this.depth;
        return offset;
    }

    private fields(type: string, values: Values): number {
        const { builder } = this;
        const fields = fieldsOf(type);
        const given = fields.filter((field) => field.type === "Properties" || values[field.name] !== undefined);
        const attempt = <Result>(field: Field, write: () => Result): Result => {
            try {
                return write();
            } catch (error) {
                if (field.type === "Properties" || layouts[field.type]?.kind === "union" || isWrapper(type)) {
                    throw error;
                }
                return within(field.name, error);
            }
        };

        // What a table points to must be written before it.
        const offsets = given.map((field) =>
            field.vector || !isInline(field.type) ? attempt(field, () => this.outside(field, values)) : 0,
        );
        builder.startObject((fields.at(-1)?.slot ?? -1) + 1);
        given.forEach((field, index) => {
            const layout = layouts[field.type];
            if (layout?.kind === "union") {
                builder.addFieldInt8(
                    field.slot - 1,
                    layout.values.indexOf((values[field.name] as Values).type as string),
                    0,
                );
            }
            if (offsets[index] !== 0) return builder.addFieldOffset(field.slot, offsets[index], 0);
            builder.prep(alignmentOf(field.type), sizeOf(field.type));
            attempt(field, () => this.inline(field.type, values[field.name]));
            builder.slot(field.slot);
        });
        return builder.endObject();
    }

    private outside(field: Field, values: Values): number {
        const value = values[field.name];
        if (field.vector) return this.vector(field.type, value);
        if (field.type === "Properties") return this.fields(field.type, values);
        if (layouts[field.type]?.kind !== "union") return this.pointed(field.type, value, field.fallback);
        const chosen = value as { type: string; value: unknown };
        return this.table(chosen.type, chosen.value);
    }

    private pointed(type: string, value: unknown, fallback?: unknown): number {
        if (type !== "string" && type !== "json") return this.table(type, value, fallback);
        const text = type === "json" ? jsonText(value) : value;
        return this.builder.createString(utf8.encode(typeof text === "string" ? text : mustBe("a string", text)));
    }

    private vector(type: string, items: unknown): number {
        const { builder } = this;
        if (!isList(items)) return mustBe("an array", items);
        if (type === "ubyte" && items instanceof Uint8Array) return builder.createByteVector(items);
        const layout = layouts[type];
        if (layout?.kind === "tuple" && items instanceof Float32Array) return this.flatTuples(layout.length, items);

        let index = 0;
        try {
            const offsets = [];
            for (; index < items.length && !isInline(type); ++index) offsets.push(this.pointed(type, items[index]));
            builder.startVector(sizeOf(type), items.length, alignmentOf(type));
            for (index = items.length - 1; index >= 0; --index) {
                if (offsets.length > 0) builder.addOffset(offsets[index]);
                else this.inline(type, items[index]);
            }
        } catch (error) {
            if (isWrapper(type)) throw error;
            within(index, error);
        }
        return builder.endVector();
    }

    private flatTuples(width: number, numbers: Float32Array): number {
        if (numbers.length % width !== 0) mustBe(`a multiple of ${width} numbers`, numbers);
        this.builder.startVector(4 * width, numbers.length / width, 4);
        for (let index = numbers.length - 1; index >= 0; --index) this.builder.writeFloat32(float(numbers[index]));
        return this.builder.endVector();
    }

    /** Writes backwards, into room that is already made. */
    private inline(type: string, value: unknown): void {
        const { builder } = this;
        switch (type) {
            case "bool":
                return builder.writeInt8(Number(typeof value === "boolean" ? value : mustBe("true or false", value)));
            case "ubyte":
                return builder.writeInt8(whole(value, 0, 0xff));
            case "ushort":
                return builder.writeInt16(whole(value, 0, 0xffff));
            case "int":
                return builder.writeInt32(whole(value, -(2 ** 31), 2 ** 31 - 1));
            case "uint":
                return builder.writeInt32(whole(value, 0, 2 ** 32 - 1));
            case "ulong": {
                const number = whole(value, 0, Number.MAX_SAFE_INTEGER);
                builder.writeInt32(Math.floor(number / 2 ** 32));
                return builder.writeInt32(number % 2 ** 32);
            }
            case "bigint":
                return builder.writeInt64(value as bigint);
            case "float":
                return builder.writeFloat32(float(value));
            case "double":
                return builder.writeFloat64(float(value));
        }
        const layout = layouts[type];
        if (layout.kind === "enum") return builder.writeInt8(choice(value, layout.values));
        if (layout.kind === "tuple") return this.tuple(type, layout.length, value);
        checkKeys(type, objectOf(value));
        for (const field of [...fieldsOf(type)].reverse()) {
            try {
                this.inline(field.type, objectOf(value)[field.name]);
            } catch (error) {
                within(field.name, error);
            }
        }
    }

    private tuple(type: string, length: number, value: unknown): void {
        const opaque = type === "Color" && isList(value) && value.length === 3;
        if (!isList(value) || (value.length !== length && !opaque))
            return mustBe(`an array of ${length} numbers`, value);
        if (opaque) this.builder.writeFloat32(1);
        for (let index = value.length - 1; index >= 0; --index) this.builder.writeFloat32(float(value[index]));
    }
}

/** Writes a size-prefixed buffer. A value that does not fit its field throws a DioramaError that names it. */
export function writeBuffer(type: string, identifier: string, value: unknown): Uint8Array {
    const writer = new Writer();
    try {
        writer.builder.finish(writer.table(type, value), identifier, true);
    } catch (error) {
        throw error instanceof Misfit ? error.toRefusal() : error;
    }
    return writer.builder.asUint8Array();
}

/** A value as a peer would read it: a copy with every field, whose numbers are rounded. */
export function asReceived(type: string, value: unknown): unknown {
    return readBuffer(type, "COPY", writeBuffer(type, "COPY", value));
}
