// The property panel lists its fields by hand, so these fail when the schemas gain one that it does not show.
import assert from "node:assert/strict";
import { test } from "node:test";
import { emptyTable, fieldsOf } from "../../src/codec/reader.js";
import { layouts } from "../../src/generated/layouts.js";
import type { Entity, SceneNode } from "../../src/index.js";
import { entityFields, type FieldSpec, nodeFields } from "../ui/field-lists.js";

function valuesOf(type: string): readonly string[] {
    const layout = layouts[type];
    return layout && "values" in layout ? layout.values : [];
}

/** The table's fields that the panel leaves out, whichever values its enums have. */
function unlisted(table: string, list: (values: object) => readonly (FieldSpec | false)[]): string[] {
    const fields = fieldsOf(table);
    const variants = fields.flatMap(({ name, type }) => valuesOf(type).map((value) => ({ [name]: value })));
    const paths = [{}, ...variants].flatMap(list).flatMap((spec) => (spec ? [spec.path] : []));
    return fields.map(({ name }) => name).filter((name) => !paths.some((path) => path.split(".")[0] === name));
}

test("the panel shows each property of a node", () => {
    const list = (values: object) => nodeFields({ entities: [], ...values } as unknown as SceneNode);
    const withTheirOwnInputs = ["name", "position", "orientation", "metadata"];
    const leftToPrograms = ["node_camera", "pre_matrix"];
    assert.deepEqual(unlisted("Properties", list).sort(), [...withTheirOwnInputs, ...leftToPrograms].sort());
});

test("the panel shows each field of an entity", () => {
    const leftToPrograms = {
        Mesh: ["morph_weights", "geometry", "instances", "joints", "inverse_binds"],
        Sprite: ["texture"],
        Camera: [],
        Light: [],
        Emitter: ["rate", "duration", "start_spin", "end_spin", "started_at", "paused_at"],
    };
    const found = valuesOf("EntityData")
        .slice(1)
        .map((table) => {
            const plain = { ...emptyTable(table), type: table.toLowerCase(), texture: "some" };
            return [table, unlisted(table, (values) => entityFields({ ...plain, ...values } as unknown as Entity))];
        });
    assert.deepEqual(Object.fromEntries(found), leftToPrograms);
});
