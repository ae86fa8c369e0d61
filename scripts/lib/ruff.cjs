// Usage: node ruff.cjs SETTINGS_JSON FILE...
//
// Does what `ruff check` and `ruff format --check` do, with Ruff's WebAssembly build.
const { readFileSync } = require("node:fs");
const { PositionEncoding, Workspace } = require("@astral-sh/ruff-wasm-nodejs");

const [settings, ...files] = process.argv.slice(2);
const ruff = new Workspace(JSON.parse(settings), PositionEncoding.Utf32);

function report(finding) {
    console.error(finding);
    process.exitCode = 1;
}

for (const file of files) {
    const source = readFileSync(file, "utf8");
    const findings = ruff.check(source);
    for (const { start_location: start, code, message } of findings) {
        report(`${file}:${start.row}:${start.column}: ${code ?? "syntax"} ${message}`);
    }
    if (findings.length === 0 && ruff.format(source) !== source) report(`${file}: \`ruff format\` would change it`);
}
