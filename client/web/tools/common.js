import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The package's folder. */
export const root = fileURLToPath(new URL("..", import.meta.url));
export const repository = join(root, "../..");

/** Runs a program on this one's terminal, and says whether it succeeded. */
export function run(program, words, options = {}) {
    const { error, status } = spawnSync(program, words, { cwd: root, stdio: "inherit", ...options });
    if (error) console.error(`cannot run ${program}: ${error.message}`);
    return status === 0;
}

/** Runs a program that npm installed. */
export function runTool(name, words, options) {
    return run(join(root, "node_modules/.bin", name), words, options);
}
