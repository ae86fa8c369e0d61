// Where the JSON spelling of a value differs from its table in the schemas.
import { layouts } from "../generated/layouts.js";
import { choice, isObject, jsonText, Misfit, mustBe, objectOf } from "./checks.js";

type Values = Record<string, unknown>;

/** "SetMany" is spelled "set_many". */
const spell = (name: string) => name.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();

function chooser(union: string, tag: string): (value: unknown) => string {
    const layout = layouts[union];
    const tables = "values" in layout ? layout.values.slice(1) : [];
    const names = tables.map(spell);
    return (value) => tables[choice(value, names, tag)];
}

const opTable = chooser("Op", "op");
export const entityTable = chooser("EntityData", "type");

/** The paths of the fields that a set_entity's value spells out. */
export function spelledFields(value: object, prefix = ""): string[] {
    return Object.entries(value).flatMap(([key, inner]) => {
        if (inner === undefined || key === "type" || key === "id") return [];
        return isObject(inner) ? spelledFields(inner, `${prefix}${key}.`) : [prefix + key];
    });
}

function command(value: unknown): Values {
    const { op, ...fields } = objectOf(value);
    const type = opTable(op);
    if (op === "set_entity" && fields.fields === undefined) {
        const paths = spelledFields(isObject(fields.value) ? fields.value : mustBe("an object", fields.value, "value"));
        // On the wire, an empty list would replace the whole entity.
        if (paths.length === 0) throw new Misfit("has no field to change", "value");
        fields.fields = paths;
    }
    return { op: { type, value: fields } };
}

function action(value: unknown): Values {
    const { action: child, ...fields } = objectOf(value);
    if (typeof fields.value === "number") fields.value = [fields.value];
    if (child === undefined) return fields;
    if (fields.actions !== undefined) throw new Misfit("cannot be given along with actions", "action");
    return { ...fields, actions: [child] };
}

function entity(value: unknown): Values {
    const { type, id, name, ...data } = objectOf(value);
    return { id, name, data: { type: entityTable(type), value: data } };
}

function ref(value: unknown): Values {
    if (typeof value === "number") return { id: value };
    // An empty name would read as "not given", and so as the default.
    return typeof value === "string" && value !== "" ? { name: value } : mustBe("an id or a name", value);
}

function metadata(value: unknown): Values {
    const given = Object.entries(objectOf(value)).filter(([, json]) => json !== undefined);
    return { entries: given.map(([key, json]) => ({ key, json: jsonText(json) })) };
}

const nullable = (value: unknown) => ({ value: value ?? undefined });

/** A quantity may be just its base, and one with no base keeps that of the emitter's default. */
function varied(value: unknown, fallback: unknown): Values {
    if (!isObject(value)) return { base: value };
    return { ...value, base: value.base === undefined ? objectOf(fallback ?? {}).base : value.base };
}

const writers: Partial<Record<string, (value: unknown, fallback: unknown) => Values>> = {
    Command: command,
    Action: action,
    Entity: entity,
    Entities: (items) => ({ items }),
    Ref: ref,
    Metadata: metadata,
    NullableMat4: nullable,
    NullableNodeCamera: nullable,
    VariedFloat: varied,
    VariedVec3: varied,
    VariedColor: varied,
};

/** The fields of the table that spells a value. `fallback` is that of the field that holds it. */
export function toTable(type: string, value: unknown, fallback: unknown): Values {
    return writers[type]?.(value, fallback) ?? objectOf(value);
}

/** Whether the fields of that table are no steps in the JSON spelling of a path. */
export function isWrapper(type: string): boolean {
    return type === "Ref" || type.startsWith("Nullable") || type.startsWith("Metadata");
}

/** The other way, for the tables that a server sends. */
export function fromTable(type: string, table: Values): unknown {
    switch (type) {
        case "Metadata":
            return table.entries;
        case "Entities":
            // An entity of a type from a later version is left out.
            return (table.items as unknown[]).filter(Boolean);
        case "Entity": {
            const data = table.data as { type: string; value: Values } | undefined;
            return data && { type: data.type.toLowerCase(), id: table.id, name: table.name, ...data.value };
        }
        default:
            return table;
    }
}
