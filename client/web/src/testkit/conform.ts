#!/usr/bin/env node
// Lets `diorama conform` check this client: diorama conform -- npx diorama-client-conform
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { fieldsOf } from "../codec/reader.js";
import { messageOf } from "../errors.js";
import { type Client, connect, type Encoding, type SceneNode } from "../node.js";
import { viewHash } from "./hash.js";

const abilities = "attributes metadata entities world hash removals events view write reconnect".split(" ");
const members = [...fieldsOf("Properties").map(({ name }) => name), "id", "entities", "world_position"];

const say = (answer: object) => console.log(JSON.stringify(answer));

function spell(node: SceneNode): object {
    return { ...Object.fromEntries(members.map((name) => [name, Reflect.get(node, name)])), parent: node.parent?.id };
}

function fail(error: unknown): never {
    console.error(`diorama-client-conform: ${messageOf(error)}`);
    process.exit(1);
}

class Adapter {
    private readonly fates = new Map<number, "destroyed" | "left">();
    private readonly events: string[] = [];

    constructor(private readonly client: Client) {
        client.on("event", ({ name }) => this.events.push(name));
        client.on("update", ({ created, destroyed, left }) => {
            for (const { id } of created) this.fates.delete(id);
            for (const { id } of destroyed) this.fates.set(id, "destroyed");
            for (const { id } of left) this.fates.set(id, "left");
        });
    }

    async answer(line: string): Promise<object> {
        const [verb, ...words] = line.trim().split(/\s+/);
        const numbers = words.map(Number);
        if (verb === "dump") return this.dump();
        if (verb === "view") {
            await this.client.setView(numbers);
        } else if (verb === "translate") {
            const [node, x, y, z] = numbers;
            this.client.apply([{ op: "translate", node, by: [x, y, z] }]).catch(fail);
        } else {
            fail(`diorama conform sends no such line as ${JSON.stringify(line)}`);
        }
        return {};
    }

    private async dump(): Promise<object> {
        await this.client.sync();
        const { replica } = this.client;
        const fates = [...this.fates];
        const lost = (wanted: string) => fates.filter(([, fate]) => fate === wanted).map(([id]) => id);
        this.fates.clear();
        return {
            revision: replica.revision,
            nodes: replica.nodes().map(spell),
            hash: viewHash(replica),
            destroyed: lost("destroyed"),
            left: lost("left"),
            events: this.events.splice(0),
        };
    }
}

async function main(): Promise<void> {
    const { values } = parseArgs({ options: { encoding: { type: "string" }, compress: { type: "boolean" } } });
    const { DIORAMA_SERVER: server, DIORAMA_SCENE: scene } = process.env;
    if (!scene) fail("it is for `diorama conform` to run, which sets DIORAMA_SCENE");
    const client = await connect({ server, scene, encoding: values.encoding as Encoding, compress: values.compress });
    const adapter = new Adapter(client);
    say({ can: values.encoding === "quantised" ? [...abilities, "quantised"] : abilities });
    for await (const line of createInterface(process.stdin)) if (line.trim()) say(await adapter.answer(line));
    await client.flush();
    client.close();
}

await main().catch(fail);
