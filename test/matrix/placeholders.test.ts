// A caller's own SQL, through `tx.query`.
import { expect, test } from "vitest";
import { transaction } from "../../src/index.js";
import { engine } from "../support/context.js";
import { session, useAirflow } from "../support/fixture.js";

const airflow = useAirflow("3.3", { install: false });
const ask = async (sql: string, values, database = airflow.db.driver) =>
  Object.values((await transaction(database, (tx) => tx.query(sql, values)))[0]);

const QUOTED = {
  all: [
    ["SELECT /* don't */ :a AS a, 'x' AS x", "x"],
    ["SELECT :a AS a, /* :a\n\" */ ':a''s' AS x -- :a's", ":a's"],
  ],
  postgres: [
    ["SELECT /* /* inner */ don't */ :a AS a, 'x' AS x", "x"],
    ["SELECT :a AS a$b$, $$it's :a$$ || $q$ $$ :a$q$ AS x", "it's :a $$ :a"],
    ["SELECT CASE WHEN E'\\'' <> '' THEN :a END AS a, text'\\' || ':a' AS x", "\\:a"],
  ],
  mysql: [
    ["SELECT # don't\n :a AS `it's :a`, 'x' AS x", "x"],
    ["SELECT IF('\\'' <> \"\\\"\", :a, '') AS a, ':a?' AS x", ":a?"],
    ["SELECT IF(1--1, :a, '') AS a, 'x' AS x", "x"],
  ],
  sqlite: [],
};

test.each([...QUOTED.all, ...QUOTED[engine]])(
  "comments and quotes hide no placeholder in %j",
  async (sql, x) => {
    expect(await ask(sql, { a: "bound" })).toEqual(["bound", x]);
  },
);

test("integers of any size keep their value", async () => {
  const sql =
    "SELECT :small AS small, :large AS large, (SELECT COUNT(*) FROM dag_run WHERE id = :large) AS runs";
  expect(await ask(sql, { small: -7, large: 2 ** 40 })).toEqual([-7, 2 ** 40, 0]);
});

if (engine === "postgres") {
  test("an integer goes wherever its literal would", async () => {
    const sql = "SELECT make_interval(days => :n) AS a, date '2026-01-01' + :n AS b, left('abc', :n) AS c";
    expect(await ask(sql, { n: 2 })).toEqual(["2 days", "2026-01-03", "ab"]);
    expect(await ask("SELECT make_interval(days => :n)", { n: 2n })).toEqual(["2 days"]);
  });
}

if (engine === "mysql") {
  test("a backslash is plain text where sql_mode says so", async () => {
    const db = await session(airflow);
    await db.query("SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
    expect(await ask("SELECT '\\' AS b, :a AS a, 'x' AS x", { a: 1 }, db.driver)).toEqual(["\\", 1, "x"]);
  });
}
