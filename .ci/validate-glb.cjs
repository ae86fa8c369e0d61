// Prints each error that Khronos's validator finds in the named .glb files, and fails if there is one.
const { readFileSync } = require("node:fs");
const { validateBytes } = require("gltf-validator");

const errorSeverity = 0;

async function main(files) {
    let errors = 0;
    for (const file of files) {
        const { issues } = await validateBytes(new Uint8Array(readFileSync(file)));
        for (const { severity, code, pointer, message } of issues.messages) {
            if (severity === errorSeverity) console.error(`${file}: ${code} at ${pointer}: ${message}`);
        }
        errors += issues.numErrors;
    }
    console.error(`${files.length} files validated, with ${errors} errors`);
    process.exitCode = errors === 0 ? 0 : 1;
}

main(process.argv.slice(2));
