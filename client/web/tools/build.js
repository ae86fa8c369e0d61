// Compiles the package into dist/.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { root, runTool } from "./common.js";
import "./generate.js";

rmSync(join(root, "dist"), { recursive: true, force: true });
process.exitCode = runTool("tsc", ["--project", "tsconfig.build.json"]) ? 0 : 1;
