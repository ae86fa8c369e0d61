import type { Attributes } from "../generated/schema.js";
import type { NodeField } from "../scene.js";
import { defaultState, type NodeState } from "./node.js";

const attributeNames = Object.keys(defaultState.attributes) as (keyof Attributes)[];
const valueNames = ["name", "position", "orientation", "scale", "metadata", "entities"] as const;

function equal(a: unknown, b: unknown): boolean {
    if (Object.is(a, b)) return true;
    if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
    if (Array.isArray(a) || Array.isArray(b)) {
        if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
        for (let at = 0; at < a.length; ++at) if (!equal(a[at], b[at])) return false;
        return true;
    }
    const entries = Object.entries(a);
    const matches = ([key, value]: [string, unknown]) => Object.hasOwn(b, key) && equal(value, Reflect.get(b, key));
    return entries.length === Object.keys(b).length && entries.every(matches);
}

/** Lists the names whose values differ. Where `after` has an equal copy, the result has the value of `before`. */
function compareValues<Values>(
    before: Values,
    after: Values,
    names: readonly (keyof Values & NodeField)[],
    differing: NodeField[],
) {
    for (const name of names) {
        if (before[name] === after[name]) continue;
        if (equal(before[name], after[name])) after = { ...after, [name]: before[name] };
        else differing.push(name);
    }
    return after;
}

/** Adds the fields that differ to `fields`, and returns `after` with the very values of `before` in all the others. */
export function compare(before: NodeState, after: NodeState, fields: NodeField[]): NodeState {
    if (before.parent !== after.parent || before.arrival !== after.arrival) fields.push("place");
    after = compareValues(before, after, valueNames, fields);
    if (before.attributes === after.attributes) return after;
    return { ...after, attributes: compareValues(before.attributes, after.attributes, attributeNames, fields) };
}
