// Colyseus's side of the stream benchmark: node server.js NODES.json
//
// It prints its port. After that, each line of input is "WARM_UP MEASURED", two counts of ticks to run, and it answers
// with the CPU seconds of the whole process over the measured ones. ../workload moves the same nodes in the same way.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { matchMaker, Room, Server } from "@colyseus/core";
import { Encoder, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const movedPerTick = 1000;
const rows = JSON.parse(readFileSync(process.argv[2], "utf8"));
const motions = rows.map((row) => row.slice(8));
// Large enough that it never has to grow.
Encoder.BUFFER_SIZE = 128 * rows.length;

// One flat object a node, with float32 fields, is the smallest and quickest form that a room's state can give it.
const poseFields = Object.fromEntries(["x", "y", "z", "qx", "qy", "qz", "qw"].map((name) => [name, t.float32()]));
const Body = schema({ name: t.string(), parent: t.int32(), ...poseFields }, "Body");
const Scene = schema({ nodes: t.array(Body) }, "Scene");

const bodies = rows.map(
    ([parent, x, y, z, qx, qy, qz, qw], index) => new Body({ name: `node${index}`, parent, x, y, z, qx, qy, qz, qw }),
);
const order = Uint32Array.from(rows.keys());
let chance = 1;

function nextChance() {
    chance ^= chance << 13;
    chance ^= chance >>> 17;
    chance ^= chance << 5;
    return chance >>> 0;
}

function move(body, motion) {
    body.x += motion[0];
    body.y += motion[1];
    body.z += motion[2];
    const { qx, qy, qz, qw } = body;
    const x = motion[6] * qx + motion[3] * qw + motion[4] * qz - motion[5] * qy;
    const y = motion[6] * qy - motion[3] * qz + motion[4] * qw + motion[5] * qx;
    const z = motion[6] * qz + motion[3] * qy - motion[4] * qx + motion[5] * qw;
    const w = motion[6] * qw - motion[3] * qx - motion[4] * qy - motion[5] * qz;
    const scale = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
    body.qx = x * scale;
    body.qy = y * scale;
    body.qz = z * scale;
    body.qw = w * scale;
}

function advance() {
    for (let row = 0; row < movedPerTick; ++row) {
        const other = row + (nextChance() % (order.length - row));
        const index = order[other];
        order[other] = order[row];
        order[row] = index;
        move(bodies[index], motions[index]);
    }
}

function cpuSeconds() {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
}

class SceneRoom extends Room {
    autoDispose = false;
    state = new Scene();

    onCreate() {
        for (const body of bodies) this.state.nodes.push(body);
        // One timer, which patches straight after each tick, costs less than one for each.
        this.setTimestep(() => this.onTick?.(), 1000 / 60);
        this.patchRate = null;
        this.broadcastPatch();
    }

    run(warmUp, measured) {
        let ticks = 0;
        let before = 0;
        return new Promise((resolve) => {
            this.onTick = () => {
                if (ticks === warmUp) before = cpuSeconds();
                if (ticks++ < warmUp + measured) {
                    advance();
                    this.broadcastPatch();
                } else {
                    this.onTick = undefined;
                    resolve(cpuSeconds() - before);
                }
            };
        });
    }
}

const transport = new WebSocketTransport({ pingInterval: 0 });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("scene", SceneRoom);
await server.listen(0, "127.0.0.1");
const room = matchMaker.getLocalRoomById((await matchMaker.createRoom("scene", {})).roomId);
console.log(transport.server.address().port);

for await (const line of createInterface({ input: process.stdin })) {
    console.log(await room.run(...line.split(" ").map(Number)));
}
process.exit();
