import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { definitionOf } from "../../scripts/definitions.js";
import { routineSections } from "../../scripts/routines.js";
import { sqliteSteps } from "../../scripts/sqlite-steps.js";

function rowsLeftBy(statement: string, isTaken: boolean) {
  const db = new Database(":memory:");
  db.exec("CREATE TABLE numbers (n); INSERT INTO numbers VALUES (1), (2), (3)");
  for (const step of sqliteSteps(`IF ${isTaken} THEN\n${statement};\nEND IF;\n`, [])) db.exec(step);
  return db.prepare("SELECT n FROM numbers").pluck().all();
}

test.each([
  ["DELETE FROM numbers WHERE n = 1 OR n = 2", [3]],
  ["DELETE FROM numbers", []],
  ["UPDATE numbers SET n = (SELECT MAX(n) FROM numbers WHERE n < 3)", [2, 2, 2]],
  ["UPDATE numbers SET n = 'a; WHERE (' WHERE n = 1 OR n = 3", ["a; WHERE (", 2, "a; WHERE ("]],
])("on SQLite, %s runs only if its IF holds", (statement, left) => {
  expect([rowsLeftBy(statement, true), rowsLeftBy(statement, false)]).toEqual([left, [1, 2, 3]]);
});

test.each([
  "SELECT 1",
  "DELETE FROM numbers WHERE n > 1 LIMIT 1",
  "SELECT 1 INTO v_a;\nELSE\nDELETE FROM numbers",
])("on SQLite, an IF around %s is an error", (statement) => {
  expect(() => rowsLeftBy(statement, true)).toThrow("SQLite cannot have this inside an IF");
});

test("on MySQL every write works in UTC, and no statement has two lists of hints", () => {
  const sql = [...routineSections().keys()].map((name) => definitionOf("mysql", name)).join("\n");
  const writes = sql.match(/^ *(INSERT|UPDATE|DELETE) .*/gm);
  expect(writes.length).toBeGreaterThan(50);
  expect(writes.filter((line) => !line.includes("SET_VAR(time_zone = '+00:00')"))).toEqual([]);
  expect(sql).not.toMatch(/\*\/\s*\/\*\+/);
});
