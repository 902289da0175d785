import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { migrationOf } from "../../scripts/definitions.js";
import { routineSections } from "../../scripts/routines.js";
import { sectionsOf } from "../../src/db/template.js";
import { essenceOf, latestByRoutine, readMigrations, TABLES } from "../../src/install/shipped.js";
import { ENGINES } from "../support/connection.js";
import { projectRoot } from "../support/programs.js";
import { hasHistory, RELEASED, releasedMigrations } from "../support/released.js";

// The matrix shows that a database then holds just what each routine's last migration says.
test.each(ENGINES)("the %s migrations end at what sql/ says; if not, run npm run migrations", (engine) => {
  const latest = latestByRoutine(readMigrations(engine));
  expect(new Set(latest.keys())).toEqual(new Set([TABLES, ...routineSections().keys()]));
  const stale = [...latest].filter(
    ([name, { sql }]) => essenceOf(sql) !== essenceOf(migrationOf(engine, name)),
  );
  expect(stale.map(([name]) => name)).toEqual([]);
});

test("a superseded migration is kept only if it made tables", () => {
  const migrations = readMigrations("postgres");
  const latest = [...latestByRoutine(migrations).values()];
  const needless = migrations.filter(
    (each) => !latest.includes(each) && !each.name.includes("_once_") && !each.sql.includes("CREATE TABLE"),
  );
  expect(needless.map(({ name }) => name)).toEqual([]);
});

test("every migration has the hash that was recorded when it was made", () => {
  const recorded = readFileSync(join(projectRoot, "migrations/SHA256SUMS"), "utf8").trim().split("\n");
  const actual = ENGINES.flatMap((engine) =>
    readMigrations(engine).map(
      ({ name, sql }) => `${createHash("sha256").update(sql).digest("hex")}  ${engine}/${name}.sql`,
    ),
  );
  expect(actual.sort()).toEqual(recorded.sort());
});

test.runIf(hasHistory).each(ENGINES)(
  "the %s migrations that are left of a release are as it shipped them",
  (engine) => {
    const released = releasedMigrations(engine, RELEASED.at(-1));
    const kept = readMigrations(engine).filter(({ name }) => name <= released.at(-1).name);
    // The next two migrations make each table that 0024 did.
    const changesTables = ({ name, sql }) =>
      name.includes("_once_") ||
      (name !== "0024_record" && /CREATE TABLE IF NOT EXISTS asset_link_(?!statement)/.test(sql));
    expect(kept).toMatchObject(
      released.filter((each) => changesTables(each) || kept.some(({ name }) => name === each.name)),
    );
  },
);

test("the dialects have the same migrations, files and queries", () => {
  const namesOf = (engine) => [
    ...readMigrations(engine).map(({ name }) => name),
    ...readdirSync(join(projectRoot, "sql", engine)).sort(),
    ...["catalog", "spelling", "times"].flatMap((file) => [...sectionsOf(engine, file).keys()]),
  ];
  expect(namesOf("mysql")).toEqual(namesOf("postgres"));
  expect(namesOf("sqlite")).toEqual(namesOf("postgres"));
});

test.each(ENGINES)("on %s only the routines that render events read their payloads", (engine) => {
  const others = readMigrations(engine).filter(({ routine }) => !/_json$|_fill_callback/.test(routine));
  for (const { sql } of others) expect(sql).not.toMatch(/\bextra\b|\be\.\*|SELECT \*/);
});

test("on MySQL no IF has a subquery, which would be a locking read", () => {
  for (const [name, { sql }] of latestByRoutine(readMigrations("mysql")))
    expect(sql.match(/^ *IF (?:(?! THEN).)*SELECT.*/gm), name).toBeNull();
});
