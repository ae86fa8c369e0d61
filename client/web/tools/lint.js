// Usage: node tools/lint.js [FILE...]
//
// Runs tsc on the package, and ESLint and Prettier on the files: by default, all scripts in the repository.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { repository, root, runTool } from "./common.js";
import "./generate.js";

function everyScript() {
    const patterns = ["js", "cjs", "mjs", "ts", "tsx"].map((extension) => `*.${extension}`);
    const words = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", ...patterns];
    const listed = execFileSync("git", words, { cwd: repository, encoding: "utf8" }).split("\0").filter(Boolean);
    return listed.map((file) => join(repository, file)).filter((file) => existsSync(file));
}

const files = process.argv.length > 2 ? process.argv.slice(2).map((file) => resolve(file)) : everyScript();
const passed = [
    runTool("tsc", []),
    runTool("eslint", ["--config", join(root, "eslint.config.js"), "--max-warnings=0", ...files], { cwd: repository }),
    runTool("prettier", ["--config", join(root, ".prettierrc.json"), "--log-level=warn", "--check", ...files]),
];
process.exitCode = passed.every(Boolean) ? 0 : 1;
