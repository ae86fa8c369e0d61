// The package as a user gets it: packed, installed far from the checkout, with dioramad on the PATH.
import { build } from "esbuild";
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { Daemon } from "../src/testkit/index.js";
import { builtProgram, newFolder } from "./support/daemon.js";
import { repository, root, run } from "./support/programs.js";

const manual = readFileSync(join(repository, "docs/typescript-client.md"), "utf8");
const [first, ...others] = [...manual.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code);
const manualsTest = others.pop() ?? "";

const home = newFolder();
await run("npm", ["pack", "--pack-destination", home], { cwd: root });
const [tarball] = readdirSync(home);
writeFileSync(join(home, "package.json"), `{"type": "module"}`);
await run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`], { cwd: home });
mkdirSync(join(home, "bin"));
for (const name of ["dioramad", "diorama"]) copyFileSync(builtProgram(name), join(home, "bin", name));
const asUser = { cwd: home, env: { PATH: `${join(home, "bin")}:${dirname(process.execPath)}` } };

function runCode(code: string, ...words: string[]): Promise<string> {
    writeFileSync(join(home, "program.js"), code);
    return run("node", ["program.js", ...words], asUser);
}

test("the manual's examples run one after another", async (t) => {
    const daemon = await Daemon.start();
    t.after(() => daemon.stop());
    assert.equal((await runCode(first, daemon.url)).trimEnd().split("\n").at(-1), "the hand is at y = 1");
    await runCode([first.replace("scene.close();", ""), ...others, "scene.close();"].join("\n"), daemon.url);
    assert.deepEqual((await daemon.connect("lab")).replica.get("arm").position, [3, 1, 0]);
});

test("the manual's test passes, in which two clients edit and see each other", async () => {
    assert.match(await runCode(manualsTest), /^# pass 1$/m);
});

test("its adapter for diorama conform is a program", async () => {
    const words = ["conform", "--random", "0", "--only", "order", "--", "node_modules/.bin/diorama-client-conform"];
    assert.match(await run("diorama", words, asUser), /1 passed/);
});

test("its types fit the manual's example, and refuse a mistake", async () => {
    const mistake = `// @ts-expect-error\nawait scene.apply([{ op: "destroy" }]);`;
    const kit = `import { viewHash } from "diorama-client/testkit";\nviewHash(scene.replica).toUpperCase();`;
    writeFileSync(join(home, "typed.ts"), `declare const process: { argv: string[] };\n${first}${mistake}\n${kit}`);
    const options = ["--strict", "--noEmit", "--module", "nodenext"];
    await run(join(root, "node_modules/.bin/tsc"), [...options, "typed.ts"], { cwd: home });
});

test("it gives browsers nothing that is Node's", async () => {
    const stdin = { contents: first, resolveDir: home };
    const { metafile } = await build({ stdin, bundle: true, format: "esm", write: false, metafile: true });
    const packages = Object.keys(metafile.inputs).flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? []);
    assert.deepEqual([...new Set(packages)].sort(), ["diorama-client", "flatbuffers", "fzstd"]);
});
