import assert from "node:assert/strict";
import { Vector3 } from "three";
import type { Command } from "../src/node.js";
import { Emitters } from "../src/three/emitters.js";
import { withDaemon } from "./support/lab.js";

withDaemon("emitters", (test) => {
    test("pausing and resuming one that has moved leaves its particles where they were born", async (lab) => {
        const client = await lab.join();
        const emitters = new Emitters();
        async function sparkAfter(commands: Command[], dt: number): Promise<number[]> {
            await client.apply(commands);
            await client.step({ dt });
            await client.sync();
            const { time } = client.replica.clock;
            const torch = client.replica.get("torch");
            const shown = torch.entities.filter((entity) => entity.type === "emitter");
            emitters.set(torch, shown);
            emitters.advance(time);
            assert(!emitters.isBehind(time));
            const position = emitters.position(0, new Vector3());
            return position.toArray().map((value) => Number(value.toFixed(3)));
        }

        const light: Command[] = [
            { op: "create", name: "torch", position: [1, 0, 0] },
            { op: "attach", node: "torch", entity: { type: "emitter", max_particles: 1, lifespan: 10 } },
        ];
        const moveAndPause: Command[] = [
            { op: "set", node: "torch", position: [-2, 0, 0] },
            { op: "pause", node: "torch" },
        ];
        assert.deepEqual(await sparkAfter(light, 2), [1, 2, 0]);
        assert.deepEqual(await sparkAfter(moveAndPause, 3), [1, 2, 0]);
        assert.deepEqual(await sparkAfter([{ op: "resume", node: "torch" }], 1), [1, 3, 0]);
    });
});
