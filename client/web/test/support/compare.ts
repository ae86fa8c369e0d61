import assert from "node:assert/strict";
import { asReceived } from "../../src/codec/writer.js";
import type { Client, NodeRecord, SceneNode } from "../../src/node.js";
import { defaultState } from "../../src/replica/node.js";
import type { Lab } from "./lab.js";

type Numbers = readonly number[];

export function assertNear(found: Numbers, wanted: Numbers, tolerance: number, what: string): void {
    const near =
        found.length === wanted.length && found.every((value, at) => Math.abs(value - wanted[at]) <= tolerance);
    assert.ok(near, `${what} is ${found.join()}, and not within ${tolerance} of ${wanted.join()}`);
}

/** q and -q are one rotation. */
export function assertSameTurn(found: Numbers, wanted: Numbers, tolerance: number, what: string): void {
    const sign = found.reduce((sum, value, at) => sum + value * wanted[at], 0) < 0 ? -1 : 1;
    assertNear(
        found.map((value) => sign * value),
        wanted,
        tolerance,
        what,
    );
}

export const largest = (numbers: Numbers) => Math.max(1, ...numbers.map(Math.abs));

/** The daemon prints the shortest decimal of each 32-bit float. */
const floats = (numbers: Numbers) => numbers.map(Math.fround);

function assertSameValues(node: SceneNode, record: NodeRecord): void {
    const names = Object.keys(defaultState.attributes) as (keyof typeof defaultState.attributes)[];
    const attributes = Object.fromEntries(names.map((name) => [name, record[name] ?? undefined]));
    assert.deepEqual(Object.fromEntries(names.map((name) => [name, node[name]])), asReceived("Attributes", attributes));
    assert.deepEqual([node.parent?.id, node.name, node.metadata], [record.parent, record.name, record.metadata ?? {}]);
    assert.deepEqual(node.entities, asReceived("Entities", record.entities ?? []));
}

function assertExactPose(node: SceneNode, record: NodeRecord): void {
    assert.deepEqual(
        [node.position, node.orientation, node.scale],
        [record.position, record.orientation, record.scale].map(floats),
    );
    // The attributes' terms are worked out in 64 bits, with another library's sines.
    for (const name of ["world", "world_position", "world_scale"] as const) {
        assertNear(node[name], floats(record[name]), 1e-6 * largest(record.world), `${name} of ${node.id}`);
    }
    assertSameTurn(node.world_orientation, record.world_orientation, 1e-5, `world_orientation of ${node.id}`);
}

function assertQuantisedPose(node: SceneNode, record: NodeRecord): void {
    assertNear(node.position, floats(record.position), 1 / 2048, `position of ${node.id}`);
    assertSameTurn(node.orientation, record.orientation, 3e-4, `orientation of ${node.id}`);
    floats(record.scale).forEach((value, axis) =>
        assertNear([node.scale[axis]], [value], Math.abs(value) / 16384, `scale of ${node.id}`),
    );
}

/** After a sync, the replica equals what the daemon says over HTTP: order, values, world values and draw order. */
export async function assertEqualsServer(lab: Lab, client: Client, quantised = false): Promise<void> {
    await client.sync();
    const { revision, nodes: records } = await lab.get<{ revision: number; nodes: NodeRecord[] }>("nodes");
    const nodes = client.replica.nodes();
    const ids = (list: { id: number }[]) => list.map(({ id }) => id);
    assert.deepEqual(
        [client.replica.revision, client.replica.size, ids(nodes)],
        [revision, records.length, ids(records)],
    );
    nodes.forEach((node, index) => {
        assertSameValues(node, records[index]);
        (quantised ? assertQuantisedPose : assertExactPose)(node, records[index]);
    });
    assert.deepEqual(ids(client.replica.drawOrder()), (await lab.get<{ nodes: number[] }>("draw-order")).nodes);
}
