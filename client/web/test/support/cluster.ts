import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Daemon } from "../../src/testkit/index.js";
import { builtProgram, newFolder } from "./daemon.js";

/** A real PostgreSQL, and the daemons that share it. */
export class Cluster {
    private readonly database = spawn(builtProgram("throwaway_postgres"), { stdio: ["pipe", "pipe", "inherit"] });
    private readonly members: Daemon[] = [];
    /** What makes a daemon a member. */
    readonly words: string[] = [];

    static async start(): Promise<Cluster> {
        const cluster = new Cluster();
        const [url] = (await once(createInterface(cluster.database.stdout), "line")) as [string];
        cluster.words.push("--store", url);
        return cluster;
    }

    async add(...words: string[]): Promise<Daemon> {
        const member = await Daemon.start({ data: newFolder(), arguments: [...this.words, ...words] });
        this.members.push(member);
        return member;
    }

    async stop(): Promise<void> {
        await Promise.all(this.members.map((member) => member.kill()));
        this.database.stdin.end();
        await once(this.database, "exit");
    }
}

/** The address of the scene's owner, as a member knows it. */
export async function ownerOf(scene: string, member: Daemon): Promise<string | undefined> {
    const { members } = await member.request<{ members: { url: string; scenes: string[] }[] }>("GET", "/v1/cluster");
    return members.find(({ scenes }) => scenes.includes(scene))?.url;
}
