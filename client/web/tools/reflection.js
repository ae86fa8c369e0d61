// Reads the binary schemas that flatc writes. The slot numbers are those of FlatBuffers' reflection.fbs.
import { ByteBuffer } from "flatbuffers";

// prettier-ignore
const baseTypes = [
    "none", "tag", "bool", "byte", "ubyte", "short", "ushort", "int", "uint", "long", "ulong", "float", "double",
    "string", "vector", "object", "union",
];

class Table {
    constructor(buffer, position) {
        this.buffer = buffer;
        this.position = position;
    }

    #find(slot) {
        const offset = this.buffer.__offset(this.position, 4 + 2 * slot);
        return offset && this.position + offset;
    }

    #items(slot) {
        const at = this.#find(slot);
        const length = at && this.buffer.__vector_len(at);
        return Array.from({ length }, (_, index) => this.buffer.__vector(at) + 4 * index);
    }

    number(slot, kind, fallback = 0) {
        const at = this.#find(slot);
        return at ? Number(this.buffer[`read${kind}`](at)) : fallback;
    }

    string(slot) {
        return this.buffer.__string(this.#find(slot));
    }

    table(slot) {
        return new Table(this.buffer, this.buffer.__indirect(this.#find(slot)));
    }

    tables(slot) {
        return this.#items(slot).map((at) => new Table(this.buffer, this.buffer.__indirect(at)));
    }

    comment(slot) {
        return this.#items(slot).map((at) => this.buffer.__string(at).trim());
    }
}

const nameOf = (table) => table.string(0).split(".").pop();

function readField(field, objects, enums) {
    const type = field.table(1);
    const vector = baseTypes[type.number(0, "Int8")] === "vector";
    const base = baseTypes[type.number(vector ? 1 : 0, "Int8")];
    const index = type.number(2, "Int32", -1);
    return {
        name: field.string(0),
        slot: field.number(2, "Uint16"),
        base,
        type: index < 0 ? base : nameOf((base === "object" ? objects : enums)[index]),
        vector,
        optional: field.number(11, "Int8") === 1,
        fallback: field.number(4, "Int64") || field.number(5, "Float64"),
        comment: field.comment(10),
    };
}

/** Gives the tables, structs, enums and unions of a .bfbs file. Fields and values are in the order of the schema. */
export function readSchema(bytes) {
    const buffer = new ByteBuffer(bytes);
    const schema = new Table(buffer, buffer.readInt32(0));
    const objects = schema.tables(0);
    const enums = schema.tables(1);
    return [
        ...objects.map((object) => ({
            name: nameOf(object),
            kind: object.number(2, "Int8") ? "struct" : "table",
            comment: object.comment(6),
            fields: object
                .tables(1)
                .map((field) => readField(field, objects, enums))
                .filter((field) => field.base !== "tag")
                .sort((left, right) => left.slot - right.slot),
        })),
        ...enums.map((choice) => ({
            name: nameOf(choice),
            kind: choice.number(2, "Int8") ? "union" : "enum",
            comment: choice.comment(5),
            values: choice.tables(1).map((value) => value.string(0)),
        })),
    ];
}
