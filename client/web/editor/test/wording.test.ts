import assert from "node:assert/strict";
import { test } from "node:test";
import { authorOf } from "../model/wording.js";

test("history credits only motion to the scene", () => {
    assert.equal(authorOf({ kind: "motion" }), "The scene");
    assert.equal(authorOf({ kind: "batch", author: "ada" }), "ada");
    assert.equal(authorOf({ kind: "batch", author: "" }), "An unnamed user");
});
