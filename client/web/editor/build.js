// node editor/build.js FOLDER replaces FOLDER with the files that the daemon serves.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

if (process.argv.length !== 3) throw new Error("usage: node editor/build.js FOLDER");
const outdir = resolve(process.argv[2]);
const editor = fileURLToPath(new URL(".", import.meta.url));

const { outputFiles, metafile } = await build({
    absWorkingDir: editor,
    entryPoints: ["main.tsx", "styles/style.css", "logo.svg"],
    entryNames: "[name]-[hash]",
    outdir,
    loader: { ".svg": "copy", ".woff2": "file" },
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    legalComments: "none",
    banner: { js: "/*! licenses.txt, beside this file, has the licences of the libraries in it. */" },
    metafile: true,
    write: false,
});

/** The licence of each package that has a part in the bundle. */
function licenses() {
    const folders = Object.keys(metafile.inputs).map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
    return [...new Set(folders.filter(Boolean))].sort().map((folder) => {
        const read = (name) => readFileSync(join(editor, folder, name), "utf8");
        const { name, version } = JSON.parse(read("package.json"));
        const notices = readdirSync(join(editor, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
        if (notices.length === 0) throw new Error(`${name} has no licence file to pass on`);
        return `${name} ${version}\n\n${notices.map(read).join("\n")}`;
    });
}

rmSync(outdir, { recursive: true, force: true });
mkdirSync(outdir, { recursive: true });
let page = readFileSync(join(editor, "index.html"), "utf8");
for (const { path, contents } of outputFiles) {
    writeFileSync(path, contents);
    const name = basename(path);
    page = page.replace(`editor/${name.replace(/-[^-]+$/, extname(name))}`, `editor/${name}`);
}
writeFileSync(join(outdir, "index.html"), page);
writeFileSync(join(outdir, "licenses.txt"), licenses().join(`\n${"-".repeat(80)}\n\n`));
