// The hash of a view, as docs/testkit.md specifies it.
import { createHash } from "node:crypto";
import { fieldsOf } from "../codec/reader.js";
import { entityTable } from "../codec/spelling.js";
import type { Entity } from "../commands.js";
import { layouts } from "../generated/layouts.js";
import type { Node } from "../replica/node.js";
import type { Replica } from "../scene.js";

/** How many fields each table had in protocol version 1. Later ones are left out. */
const hashedFields: Record<string, number> = {
    Attributes: 13,
    NodeCamera: 3,
    MetadataEntry: 2,
    Mesh: 8,
    Material: 5,
    Sprite: 4,
    Camera: 9,
    Light: 6,
    Emitter: 25,
    VariedFloat: 2,
    VariedVec3: 2,
    VariedColor: 2,
};

class Hasher {
    readonly sha256 = createHash("sha256");

    node({ id, parent, state }: Node): void {
        this.numbers(id, parent?.id ?? 0);
        this.string(state.name);
        this.numbers(...state.position, ...state.orientation, ...state.scale);
        this.value("Attributes", state.attributes);
        this.vector("MetadataEntry", state.metadataText);
        this.numbers(state.entities.length);
        for (const entity of state.entities) this.entity(entity);
    }

    private entity(entity: Entity): void {
        const table = entityTable(entity.type);
        this.numbers(entity.id);
        this.string(entity.name);
        this.value("EntityData", table);
        this.value(table, entity);
    }

    private value(type: string, value: unknown): void {
        const layout = layouts[type];
        if (type === "string") this.string(value as string);
        else if (!layout) this.numbers(Number(value));
        else if (layout.kind === "tuple") this.numbers(...(value as number[]));
        else if ("values" in layout) this.numbers(layout.values.indexOf(value as string));
        else this.table(type, value as Record<string, unknown>);
    }

    private table(type: string, values: Record<string, unknown>): void {
        for (const field of fieldsOf(type).slice(0, hashedFields[type])) {
            const value = values[field.name];
            const optional = field.fallback === undefined || field.fallback === null;
            if (field.vector) this.vector(field.type, value as unknown[]);
            else if (optional) this.vector(field.type, value === undefined || value === null ? [] : [value]);
            else this.value(field.type, value);
        }
    }

    private vector(type: string, items: readonly unknown[]): void {
        this.numbers(items.length);
        for (const item of items) this.value(type, item);
    }

    private string(text: string): void {
        this.numbers(Buffer.byteLength(text));
        this.sha256.update(text);
    }

    private numbers(...values: number[]): void {
        const bytes = Buffer.allocUnsafe(8 * values.length);
        // Adding 0 turns -0 into 0.
        values.forEach((value, index) => bytes.writeDoubleLE(value + 0, 8 * index));
        this.sha256.update(bytes);
    }
}

/** In an exact encoding, and with no optimistic edit pending, it equals the server's at the replica's revision. */
export function viewHash(replica: Replica): string {
    const hasher = new Hasher();
    for (const node of [replica.root, ...replica.nodes()]) hasher.node(node as Node);
    return hasher.sha256.digest("hex");
}
