import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isCurrent, routineNames } from "../../scripts/freeze.js";
import { queriesFile, renderQueries } from "../../scripts/queries.js";
import { sectionsOf } from "../../src/db/template.js";
import { readMigrations } from "../../src/install/shipped.js";
import { ENGINES } from "../support/connection.js";
import { projectRoot } from "../support/programs.js";
import { RELEASED } from "../support/released.js";

const templatesOf = (folder: string) =>
  readdirSync(join(projectRoot, "sql", folder), { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".sql"),
  );

// The matrix shows that a database then holds just what each routine's last migration says.
test.each(ENGINES)("the %s migrations end at what sql/ says; if not, run npm run migrations", (engine) => {
  expect(routineNames(engine).filter((name) => !isCurrent(engine, name))).toEqual([]);
});

test.each(ENGINES)(
  "the provider's %s queries are those of sql/; if not, run npm run migrations",
  (engine) => {
    expect(readFileSync(queriesFile(engine), "utf8")).toBe(renderQueries(engine));
  },
);

test("every migration has the hash that was recorded when it was made", () => {
  const recorded = readFileSync(join(projectRoot, "migrations/SHA256SUMS"), "utf8").trim().split("\n");
  const actual = ENGINES.flatMap((engine) =>
    readMigrations(engine).map(
      ({ name, sql }) => `${createHash("sha256").update(sql).digest("hex")}  ${engine}/${name}.sql`,
    ),
  );
  expect(actual.sort()).toEqual(recorded.sort());
});

test.each(Object.entries(RELEASED))("the migrations of release %s are as it shipped them", (_, release) => {
  const lines = readFileSync(join(projectRoot, "migrations/SHA256SUMS"), "utf8").split(/(?<=\n)/);
  const asReleased = lines.slice(0, release.migrations * ENGINES.length).join("");
  expect(createHash("sha256").update(asReleased).digest("hex")).toBe(release.sums);
});

test("the dialects have the same migrations, routines and queries", () => {
  const namesOf = (engine) => [
    ...readMigrations(engine).map(({ name }) => name),
    ...templatesOf(engine).sort(),
    ...sectionsOf(engine, "catalog").keys(),
    ...sectionsOf(engine, "spelling").keys(),
  ];
  expect(namesOf("mysql")).toEqual(namesOf("postgres"));
  expect(namesOf("sqlite")).toEqual(namesOf("postgres"));
});

test.each(ENGINES)("on %s only the routine that renders events reads their payloads", (engine) => {
  const others = readMigrations(engine).filter(({ routine }) => routine !== "asset_link_events_json");
  for (const { sql } of others) expect(sql).not.toMatch(/\bextra\b|\be\.\*|SELECT \*/);
});
