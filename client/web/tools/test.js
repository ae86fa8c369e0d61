// Usage: node tools/test.js [FILE...]
//
// Runs test files, by default all in test/. DIORAMA_DAEMON is the daemon's path, by default in the repository's build/bin.
import { buildSync } from "esbuild";
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { repository, root, run } from "./common.js";

const named = process.argv.slice(2).map((file) => resolve(file));
const everyTest = readdirSync(join(root, "test")).filter((name) => name.endsWith(".test.ts"));
const env = { DIORAMA_DAEMON: join(repository, "build/bin/dioramad"), ...process.env, DIORAMA_SOURCE_DIR: repository };

// Inside the package, so that its imports resolve.
mkdirSync(join(root, "out"), { recursive: true });
const folder = mkdtempSync(join(root, "out/test-"));
try {
    for (const file of named.length > 0 ? named : everyTest.map((name) => join(root, "test", name))) {
        const outfile = join(folder, "test.js");
        const options = { bundle: true, packages: "external", platform: "node", format: "esm", target: "node18" };
        buildSync({ ...options, entryPoints: [file], outfile, sourcemap: "inline" });
        if (!run(process.execPath, ["--enable-source-maps", "--test-reporter=spec", outfile], { env }))
            process.exitCode = 1;
    }
} finally {
    rmSync(folder, { recursive: true });
}
