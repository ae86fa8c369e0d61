import { build } from "esbuild";
import { execFile, type ExecFileOptions } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { newFolder } from "./daemon.js";

export const repository = process.env.DIORAMA_SOURCE_DIR ?? "../..";
export const root = join(repository, "client/web");

/** Resolves with its stdout. If it fails, the error has all that it said. */
export async function run(program: string, words: string[], options: ExecFileOptions = {}): Promise<string> {
    try {
        return (await promisify(execFile)(program, words, { ...options, encoding: "utf8" })).stdout;
    } catch (error) {
        const { message, stdout } = error as { message: string; stdout: string };
        throw new Error(`${message}\n${stdout}`);
    }
}

/** Makes a program for Node of some code, whose imports are relative to the package's folder. */
export async function bundled(contents: string): Promise<string> {
    const outfile = join(newFolder(), "program.mjs");
    // The package `ws` is CommonJS.
    const js = `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`;
    const stdin = { contents, resolveDir: root };
    await build({ stdin, banner: { js }, outfile, bundle: true, platform: "node", format: "esm" });
    return outfile;
}
