import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { projectRoot } from "../support/programs.js";

const SECTIONS = `-- An overview, which belongs to no section.

-- name: pair(left, right)
-- A pair.
({{left}},
{{right}})

-- name: nested(value)
  {{pair(left=value, right=pair(left="{{value}} + 1", right="2"))}}

-- name: peeks()
{{value}}

-- name: leaks(value)
{{peeks()}}

-- name: too_many()
{{peeks(value="1")}}

-- name: too_few()
{{pair(left="1")}}

-- name: unclosed()
{{pair(left="1"}}
`;

// The renderer finds sql/ beside itself, so a copy of it gets a folder of its own.
const root = mkdtempSync(join(tmpdir(), "asset-link-templates-"));
afterAll(() => rmSync(root, { recursive: true }));
mkdirSync(join(root, "sql/model"), { recursive: true });
writeFileSync(join(root, "sql/model/sample.sql"), SECTIONS);
cpSync(join(projectRoot, "dist/db/template.js"), join(root, "dist/db/template.mjs"));
const { chooseBranches, render } = await import(join(root, "dist/db/template.mjs"));

test("calls nest, keep their indentation, and leave the text of an argument alone", () => {
  expect(render("sqlite", "model/sample.nested", { value: "{{x}}" })).toBe("  ({{x}},\n  ({{x}} + 1,\n  2))");
});

test("branches nest, only null and false choose the other one, and a mistyped name is an error", () => {
  const sql = "/* if a */A/* if b */B/* end b *//* else a */C/* end a */";
  const choices = [{ a: "", b: 0 }, { a: true, b: null }, { a: false }];
  expect(choices.map((values) => chooseBranches(sql, values))).toEqual(["AB", "A", "C"]);
  expect(() => chooseBranches(sql, { a: true })).toThrow("nothing has found out b");
});

test.each([
  ["leaks", { value: "1" }, "peeks: it declares no parameter value"],
  ["too_many", {}, "peeks: it takes no argument value"],
  ["too_few", {}, "pair: it needs the argument right"],
  ["unclosed", {}, "unclosed: the call of pair is not closed"],
  ["absent", {}, "absent: there is no such section"],
])("%s is an error that names the file", (section, args, complaint) => {
  expect(() => render("sqlite", `model/sample.${section}`, args)).toThrow(
    `sql/model/sample.sql, ${complaint}`,
  );
});
