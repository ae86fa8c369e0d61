import { build } from "esbuild";
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { longTests, withDaemon, type Lab } from "./support/lab.js";

const repository = process.env.DIORAMA_SOURCE_DIR ?? "../..";
const root = join(repository, "client/web");
const manual = readFileSync(join(repository, "docs/typescript-client.md"), "utf8");
const example = /```js\n(.*?)```/s.exec(manual)?.[1] ?? assert.fail("the manual has no example");

async function run(cwd: string, program: string, ...words: string[]): Promise<string> {
    return (await promisify(execFile)(program, words, { cwd })).stdout;
}

async function checkExample(lab: Lab, file: string): Promise<void> {
    const output = await run(lab.daemon.folder, process.execPath, file, lab.daemon.url);
    assert.equal(output.trimEnd().split("\n").at(-1), "the hand is at y = 1");
}

withDaemon("the package", (test) => {
    test("runs the manual's first example", async (lab) => {
        const outfile = join(lab.daemon.folder, "bundled.mjs");
        // The package `ws` is CommonJS.
        const banner = {
            js: `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`,
        };
        const alias = { "diorama-client": join(root, "src/node.ts") };
        await build({
            stdin: { contents: example, resolveDir: root },
            alias,
            banner,
            outfile,
            bundle: true,
            platform: "node",
            format: "esm",
        });
        await checkExample(lab, outfile);
    });

    test("gives browsers nothing that is Node's", async () => {
        const { metafile } = await build({
            entryPoints: [join(root, "src/index.ts")],
            bundle: true,
            format: "esm",
            write: false,
            metafile: true,
        });
        const packages = Object.keys(metafile.inputs).flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? []);
        assert.deepEqual([...new Set(packages)].sort(), ["flatbuffers", "fzstd"]);
    });

    if (!longTests) return;
    test("packs and installs and works with its types outside the checkout", async (lab) => {
        const { folder } = lab.daemon;
        await run(root, "npm", "pack", "--pack-destination", folder);
        const tarball = readdirSync(folder).find((name) => name.endsWith(".tgz"));
        writeFileSync(join(folder, "package.json"), `{"type": "module"}`);
        await run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`);
        writeFileSync(join(folder, "first.js"), example);
        await checkExample(lab, "first.js");

        const typed = `declare const process: { argv: string[] };\n${example}// @ts-expect-error\nawait scene.apply([{ op: "destroy" }]);\n`;
        writeFileSync(join(folder, "typed.ts"), typed);
        await run(
            folder,
            join(root, "node_modules/.bin/tsc"),
            "--strict",
            "--noEmit",
            "--module",
            "nodenext",
            "typed.ts",
        );
        await build({ entryPoints: [join(folder, "first.js")], bundle: true, format: "esm", write: false });
    });
});
