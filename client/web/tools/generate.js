// Compiles the schemas with flatc, and writes src/generated: their types, and the layouts that the codec follows.
// The shading that the daemon shares with the browser goes there too.
//
// flatc's own TypeScript is not used: it drops an optional 0 or false, and its values are not in the JSON spelling.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { repository, root, run } from "./common.js";
import { readSchema } from "./reflection.js";
import { defaults, refinedType, spelledTypes } from "./spelling.js";

function compile(names) {
    const folder = mkdtempSync(join(tmpdir(), "diorama-schemas-"));
    try {
        const sources = names.map((name) => join(repository, "schemas", `${name}.fbs`));
        if (!run(process.env.FLATC ?? "flatc", ["--binary", "--schema", "--bfbs-comments", "-o", folder, ...sources])) {
            throw new Error("flatc failed. It is in Debian's package flatbuffers-compiler");
        }
        const found = names.flatMap((name) => readSchema(readFileSync(join(folder, `${name}.bfbs`))));
        return new Map(found.map((type) => [type.name, type]));
    } finally {
        rmSync(folder, { recursive: true });
    }
}

const types = compile(["wire", "assets"]);
const ofKind = (kind) => [...types.values()].filter((type) => type.kind === kind);
const isTuple = (type) => type?.kind === "struct" && type.fields.every((field) => field.type === "float");

/** What the field reads as when it is absent. Undefined: it stays absent, or is an empty list. */
function fallbackOf(table, field) {
    const type = refinedType(table.name, field);
    const named = types.get(type);
    if (field.vector || type === "json" || type === "bigint") return undefined;
    if (type === "string") return "";
    if (named && named.kind !== "enum") return defaults[table.name]?.[field.name];
    if (field.optional) return undefined;
    if (named) return named.values[field.fallback];
    if (type === "bool") return field.fallback !== 0;
    return type === "float" ? Math.fround(field.fallback) : field.fallback;
}

function valueType(type, input) {
    const named = types.get(type);
    if (type in spelledTypes) return spelledTypes[type][Number(input)];
    if (isTuple(named)) return type === "Color" && input ? "v.ColorInput" : `v.${type}`;
    if (named) return input && (named.kind === "table" || named.kind === "union") ? `${type}Input` : type;
    return { bool: "boolean", string: "string", json: "v.Json", bigint: "bigint" }[type] ?? "number";
}

function fieldType(table, field, input) {
    const value = valueType(refinedType(table.name, field), input);
    if (!field.vector) return fallbackOf(table, field) === null && !input ? `${value} | null` : value;
    if (isTuple(types.get(field.type))) return input ? `readonly ${value}[] | Float32Array` : "Float32Array";
    const array = { ubyte: "Uint8Array", ushort: "Uint16Array", uint: "Uint32Array" }[field.type];
    if (input)
        return value === "number" && field.type !== "ubyte" ? "ArrayLike<number>" : (array ?? `readonly (${value})[]`);
    return array ?? `readonly (${value})[]`;
}

const comment = (lines, indent = "") => (lines.length ? `${indent}/** ${lines.join(" ")} */\n` : "");

function declareObject(object, input) {
    const flattened = (field) => field.type === "Properties";
    const members = object.fields
        .filter((field) => !flattened(field))
        .map((field) => {
            const always = field.vector || refinedType(object.name, field) === "bigint" || object.kind === "struct";
            const optional = input || (!always && fallbackOf(object, field) === undefined);
            const name = `${input ? "" : "readonly "}${field.name}${optional ? "?" : ""}`;
            return `${comment(field.comment, "    ")}    ${name}: ${fieldType(object, field, input)};\n`;
        });
    const suffix = input ? "Input" : "";
    const base = object.fields.some(flattened) ? ` extends Properties${suffix}` : "";
    return `${comment(object.comment)}export interface ${object.name}${suffix}${base} {\n${members.join("")}}\n`;
}

function declareUnion({ name, values }, suffix) {
    const cases = values.slice(1).map((value) => `\n    | { type: "${value}"; value: ${value}${suffix} }`);
    return `export type ${name}${suffix} =${cases.join("")};\n`;
}

const declarations = [
    `import type * as c from "../commands.js";\nimport type * as v from "../values.js";\n`,
    ...ofKind("enum").map(
        (type) => `${comment(type.comment)}export type ${type.name} = "${type.values.join('" | "')}";\n`,
    ),
    ...ofKind("union").flatMap((type) => [declareUnion(type, ""), declareUnion(type, "Input")]),
    ...ofKind("struct").flatMap((type) => (isTuple(type) ? [] : [declareObject(type, false)])),
    ...ofKind("table").flatMap((type) => [declareObject(type, false), declareObject(type, true)]),
];

function layoutOf(type) {
    if (isTuple(type)) return { kind: "tuple", length: type.fields.length };
    if (!type.fields) return { kind: type.kind, values: type.values };
    const fields = type.fields.map((field) => ({
        name: field.name,
        slot: field.slot,
        type: refinedType(type.name, field),
        vector: field.vector || undefined,
        fallback: type.kind === "table" ? fallbackOf(type, field) : undefined,
    }));
    return { kind: type.kind, fields };
}

const layouts = [
    `import type { Layout } from "../codec/layout.js";\n`,
    `export const layouts: Record<string, Layout> = {`,
    ...[...types.values()].map((type) => `    ${type.name}: ${JSON.stringify(layoutOf(type))},`),
    `};\n`,
];

const lightSource = readFileSync(join(repository, "protocol/shading/light.glsl"), "utf8");
const light = [`export const light: string = ${JSON.stringify(lightSource)};\n`];

mkdirSync(join(root, "src/generated"), { recursive: true });
for (const [name, parts] of Object.entries({ "schema.ts": declarations, "layouts.ts": layouts, "light.ts": light })) {
    const path = join(root, "src/generated", name);
    const text = ["// Generated by tools/generate.js. Do not edit.", ...parts].join("\n");
    // A file that is left alone makes no build stale.
    if (!existsSync(path) || readFileSync(path, "utf8") !== text) writeFileSync(path, text);
}
