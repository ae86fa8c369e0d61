// Colyseus's clients for the stream benchmark: node clients.js PORT COUNT
//
// The first keeps a replica, and the others read and discard. Each line of input is one of `answers`.
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { Client } from "@colyseus/sdk";

const client = new Client(`ws://127.0.0.1:${process.argv[2]}`);

async function join(keepsReplica) {
    const room = await client.join("scene");
    const member = { room, patches: 0, bytes: 0 };
    const { serializer } = room;
    const patch = serializer.patch.bind(serializer);
    if (!keepsReplica) serializer.setState = () => {};
    serializer.patch = (bytes, position) => {
        member.patches += 1;
        member.bytes += bytes.length;
        if (keepsReplica) patch(bytes, position);
    };
    await new Promise((resolve) => room.onStateChange.once(resolve));
    return member;
}

const members = [];
while (members.length < Number(process.argv[3])) members.push(await join(members.length === 0));

const answers = {
    async await(patches) {
        while (members.some((member) => member.patches < Number(patches))) await setTimeout(2);
        return "done";
    },
    async join() {
        const start = performance.now();
        const { room } = await join(true);
        const answer = `${(performance.now() - start) / 1000} ${room.state.nodes.length}`;
        await room.leave();
        return answer;
    },
    bytes: () => members[0].bytes,
    poses: () => members[0].room.state.nodes.map((n) => [n.x, n.y, n.z, n.qx, n.qy, n.qz, n.qw].join(" ")).join(" "),
};

console.log("ready");
for await (const line of createInterface({ input: process.stdin })) {
    const [question, argument] = line.split(" ");
    console.log(await answers[question](argument));
}
process.exit();
