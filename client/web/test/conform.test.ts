import assert from "node:assert/strict";
import { test } from "node:test";
import { builtProgram } from "./support/daemon.js";
import { bundled, run } from "./support/programs.js";

const adapter = await bundled(`await import("./src/testkit/conform.ts");`);

for (const options of ["--encoding plain", "--encoding packed --compress", "--encoding quantised"]) {
    test(`the client passes every scenario of diorama conform with ${options}`, async () => {
        const words = ["conform", "--", process.execPath, adapter, ...options.split(" ")];
        assert.match(await run(builtProgram("diorama"), words), /0 failed, 0 skipped/);
    });
}
