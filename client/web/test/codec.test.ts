import assert from "node:assert/strict";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { WebSocketServer } from "ws";
import { decodeFrame, encodeFrame, expand } from "../src/codec/frames.js";
import { PackedDecoder } from "../src/codec/packed.js";
import { asReceived } from "../src/codec/writer.js";
import type { ChangesInput, Delta, DeltaInput, MessageInput, Subscribe } from "../src/generated/schema.js";
import { connect, decodeGeometry, decodeSurface, encodeGeometry, encodeSurface, type Action } from "../src/node.js";
import { paths, until } from "./support/lab.js";

const bytesOf = (hex: string) => Uint8Array.from(Buffer.from(hex.replace(/[ |]/g, ""), "hex"));

function decoderOf(...handles: number[]) {
    const decoder = new PackedDecoder();
    for (const handle of handles) decoder.bind(handle);
    return (...chunks: string[]) =>
        decoder.decode(chunks.map(bytesOf)).map(({ field, nodes, values }) => [field, [...nodes], [...values]]);
}

test("the packed examples of the manual decode", () => {
    const decode = decoderOf(3);
    assert.deepEqual(decode("08 | 01 | 01 01 02 01 | 1e 01 02 00", "00 80 3f | 1f 01 02 ff ff ff 7f | 00 01 01"), [
        ["position", [3], [1.5, -0, 0]],
    ]);
    assert.deepEqual(decode("00 | 01 | 01 01 02 01 | 0a 01 02 8e 02 | 00 01 01 | 00 01 01"), [
        ["position", [3], [Math.fround(1.5001), -0, 0]],
    ]);
});

test("the quantised examples of the manual decode", () => {
    const decode = decoderOf(1, 4);
    const sections = [
        "0c | 02 | 01 01 05 01 | 05 02 80 01 00 a0 | 00 02 00 06 ff | 00 04 01 00 00 04 00 80 38",
        "1d | 00 01 03 | 00 02 00 60 34 03 | 00 01 03 | 0b 01 11 65 fe ff",
        "0e | 01 | 02 01 02 00 | 00 01 01 | 00 01 01 | 0a 01 02 66 02",
    ];
    assert.deepEqual(decode(...sections), [
        ["position", [1, 4], [1, -0.25, 0, 0.009765625, 0, 10000]],
        ["orientation", [1, 4], [0, 0.60003906, 0, 0.79997069, 0, 0, 0, -1].map(Math.fround)],
        ["scale", [4], [1, 1, Math.fround(1.0999756)]],
    ]);
    assert.deepEqual(decode("04 | 02 | 01 01 05 01 | 02 01 06 0e | 00 01 03 | 00 01 03"), [
        ["position", [1, 4], [1027 / 1024, -0.25, 0, 8 / 1024, 0, 10000]],
    ]);
});

test("damaged packed bytes are refused", () => {
    const zero = "00 01 01";
    const section = `00 01 ${zero.repeat(4)}`;
    const cases: [string, RegExp][] = [
        [`00 01 ${zero} ${zero}`, /end inside/],
        ["00 ff ff ff ff 7f", /varint/],
        ["03", /unknown flags/],
        ["20", /unknown flags/],
        ["10", /section before/],
        ["00 00", /no rows/],
        [section + section, /more rows/],
        ["00 01 00 01 02", /not bound/],
        ["00 01 20 01 02", /over 32 bits/],
        ["00 01 00 01 03", /classes/],
        ["00 01 00 02 01 00", /classes/],
        [`00 ff ff ff ff 0f ${zero}`, /classes/],
        [`05 01 ${zero.repeat(4)} 0d 01 01 ff 1f`, /zeros/],
    ];
    for (const [hex, problem] of cases) assert.throws(() => decoderOf(0)(hex), problem, hex);
});

test("a compressed chunk must hold a plain delta of a stated size", () => {
    const holding = (compressed: Uint8Array) => asReceived("Delta", { compressed }) as Delta;
    // A Zstandard frame of one raw block.
    const stored = (message: MessageInput) => {
        const frame = encodeFrame(message);
        return holding(
            Uint8Array.of(
                ...bytesOf("28 b5 2f fd 20"),
                frame.length,
                (frame.length << 3) | 1,
                frame.length >> 5,
                0,
                ...frame,
            ),
        );
    };
    assert.equal(expand(stored({ type: "Delta", value: { revision: 7 } })).revision, 7);
    assert.throws(() => expand(stored({ type: "Heartbeat", value: {} })), /no plain delta/);
    assert.throws(() => expand(stored({ type: "Delta", value: { compressed: Uint8Array.of(1) } })), /no plain delta/);
    assert.throws(() => expand(holding(bytesOf("28 b5 2f fd a0 00 00 00 7f"))), /too large/);
    assert.throws(() => expand(holding(bytesOf("28 b5 2f fd 00 00"))), /no size/);
});

test("a buffer is read at any alignment and a broken one is refused", () => {
    const bytes = encodeGeometry({ positions: [[1, 2, 3]], indices: [0, 0, 0], joints: [1, 2, 3, 4] });
    for (const offset of [0, 1, 2, 3]) {
        const shifted = Buffer.concat([Buffer.alloc(offset), bytes]).subarray(offset);
        const { positions, indices, joints, normals } = decodeGeometry(shifted);
        assert.deepEqual(
            [positions, indices, joints, normals],
            [Float32Array.of(1, 2, 3), Uint32Array.of(0, 0, 0), Uint16Array.of(1, 2, 3, 4), new Float32Array()],
        );
    }
    assert.throws(() => decodeGeometry(bytes.subarray(0, -4)), { code: "malformed" });
    assert.throws(() => decodeGeometry(bytes.slice().fill(0x7f, 12)), { code: "malformed" });
    assert.throws(() => decodeGeometry(encodeSurface({})), { code: "malformed", message: /DGEO/ });
    assert.equal(decodeSurface(encodeSurface({ name: "\ufeffé" })).name, "\ufeffé");
});

test("epochs keep all 64 bits and ids all 53", () => {
    const value = { resume: { epoch: 2n ** 64n - 1n, revision: Number.MAX_SAFE_INTEGER } };
    assert.deepEqual((decodeFrame(encodeFrame({ type: "Subscribe", value }))?.value as Subscribe).resume, value.resume);
});

test("a value that holds itself is refused", () => {
    const action: Action = { type: "repeat_forever" };
    action.action = action;
    assert.throws(() => asReceived("Action", action), { code: "limit_exceeded" });
});

test("a delta that does not fit leaves the replica as it was until a snapshot comes", async (context) => {
    const place = (parent: number) => ({ parent, arrival: 1 });
    const snapshot = (names: string[]): DeltaInput => ({
        snapshot: true,
        changes: {
            bound: { nodes: [1, 2], values: [1, 2] },
            places: { nodes: [1, 2], values: [place(0), place(1)] },
            names: { nodes: [1, 2], values: names },
        },
    });
    const misfits: ChangesInput[] = [
        { places: { nodes: [1], values: [place(2)] } },
        { names: { nodes: [1, 9], values: ["wrong", "unbound"] } },
        { bound: { nodes: [3], values: [3] } },
        { positions: { nodes: [1, 2], values: [[1, 2, 3]] } },
        { destroyed: [2, 0] },
    ];
    const epochs: (bigint | undefined)[] = [];
    const mock = new WebSocketServer({ host: "127.0.0.1", port: 0 }).on("connection", (socket) => {
        const send = (message: MessageInput) => socket.send(encodeFrame(message));
        socket.on("message", (frame: Buffer) => {
            const message = decodeFrame(frame);
            if (message?.type === "Hello")
                send({ type: "Welcome", value: { version: 1, epoch: 5n, window_deltas: 64 } });
            if (message?.type !== "Subscribe") return;
            const changes = misfits[epochs.push(message.value.resume?.epoch) - 1];
            send({ type: "Subscribed", value: { request: message.value.request } });
            send({ type: "Delta", value: snapshot(changes ? ["a", "b"] : ["a", "mended"]) });
            if (changes) send({ type: "Delta", value: { revision: 1, changes } });
        });
    });
    await once(mock, "listening");
    context.after(() => mock.close());
    const client = await connect({ server: `127.0.0.1:${(mock.address() as AddressInfo).port}`, scene: "mock" });
    context.after(() => client.close());

    const losses = new Set<string>();
    client.on("connection", ({ reason }) => reason && losses.add(`${reason.code} ${paths(client).join()}`));
    await until(client, "update", () => client.replica.find("/a/mended"));
    assert.deepEqual([...losses], ["damaged /a,/a/b"]);
    assert.deepEqual(epochs, [undefined, ...misfits.map(() => 0n)]);
});
