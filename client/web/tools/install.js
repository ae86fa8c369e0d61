// Usage: node tools/install.js [--all]
//
// Installs the locked packages, unless they are there. Without --all, it leaves out what only tests and linters need.
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./common.js";

/** The development packages that go into the editor's bundle, or make it. */
const forBundling = ["@fontsource-variable/inter", "@preact/signals", "esbuild", "lucide-preact", "preact", "three"];

const all = process.argv.includes("--all");
const modules = join(root, "node_modules");
const lock = createHash("sha256")
    .update(readFileSync(join(root, "package-lock.json")))
    .digest("hex");
const mark = (complete) => `.installed-${complete ? "all" : "some"}-${lock}`;

if (![mark(true), mark(all)].some((name) => existsSync(join(modules, name)))) {
    // npm cannot pick among development packages, so it is given a shorter list, in a folder of its own.
    const stage = mkdtempSync(join(root, ".install-"));
    const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    if (!all) {
        manifest.devDependencies = Object.fromEntries(
            forBundling.map((name) => [name, manifest.devDependencies[name]]),
        );
    }
    writeFileSync(join(stage, "package.json"), JSON.stringify(manifest));
    for (const name of ["package-lock.json", ".npmrc"]) copyFileSync(join(root, name), join(stage, name));

    if (
        run("npm", ["ci", "--include=dev", "--ignore-scripts", "--prefer-offline", "--loglevel=error"], { cwd: stage })
    ) {
        rmSync(modules, { recursive: true, force: true });
        renameSync(join(stage, "node_modules"), modules);
        writeFileSync(join(modules, mark(all)), "");
    } else {
        process.exitCode = 1;
    }
    rmSync(stage, { recursive: true });
}
