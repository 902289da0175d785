// From 3.54, SQLite refuses a statement that names too many tables, and counts a CTE's at each mention.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { chooseBranches, render, sectionsOf } from "../../../src/db/template.js";
import { migrate } from "../../../src/index.js";
import { sqlitePath } from "../../support/connection.js";
import { engine, serverUrl } from "../../support/context.js";
import { condaBin, output, projectRoot } from "../../support/programs.js";
import { slowTest } from "../support/combinations.js";
import { deployStock, here } from "../support/deployment.js";
import { SEED } from "../support/seeded.js";

const RULES = ["by_window", "by_unconsumed", "by_queue", "by_partition"];

/** A query is a section of sql/inspect that no other section calls. */
function inspectingQueries() {
  const files = readdirSync(join(projectRoot, "sql/inspect"), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".sql"))
    .map((path) => `inspect/${path.slice(0, -".sql".length)}`);
  const sections = files.flatMap((file) =>
    [...sectionsOf("sqlite", file)].map(([name, { body }]) => ({ file, name, body })),
  );
  const called = sections.flatMap(({ file, body }) =>
    (body.match(/[\w/.]+(?=\()/g) ?? []).map((name) => (name.includes(".") ? name : `${file}.${name}`)),
  );
  return sections.map(({ file, name }) => `${file}.${name}`).filter((name) => !called.includes(name));
}

/** The query with every branch that can be taken together, with all but one, and with some drawn by seed. */
function formsOf(query: string) {
  const names = [...new Set(query.match(/(?<=\/\* if )\w+/g))].filter((name) => !RULES.includes(name));
  const choices = [
    names,
    ...names.map((left) => names.filter((name) => name !== left)),
    ...fc.sample(fc.subarray(names), { seed: SEED, numRuns: 4 }),
  ];
  const forms = RULES.flatMap((rule) =>
    choices
      // Events are named for one Dag only.
      .filter(
        (taken) => !taken.includes("event_ids") || !names.includes("dag_id") || taken.includes("dag_id"),
      )
      .map((taken) => [...RULES, ...names].map((name) => [name, name === rule || taken.includes(name)]))
      .map((values) => chooseBranches(query, Object.fromEntries(values))),
  );
  return [...new Set(forms)].filter((form) => form.trim());
}

slowTest(
  "a default build of SQLite 3.54 takes every step and every query",
  { usual: { "3.3.2": "sqlite" }, applies: (version) => engine === "sqlite" && version >= "3.3" },
  async (version) => {
    const deployment = await deployStock(version, serverUrl, "dags/producer.py");
    onTestFinished(deployment.remove);
    await migrate(deployment.url);
    const steps = await deployment.db.query(
      "SELECT routine, sql FROM asset_link_statement ORDER BY routine, step",
    );
    const queries = inspectingQueries().map((name) => [name, render("sqlite", name)]);
    const statements = [
      [
        "a control",
        `WITH one AS (SELECT 1 FROM dag) SELECT ${Array(501).fill("(SELECT 1 FROM one)").join()}`,
      ],
      ...steps.map(({ routine, sql }) => [routine, sql]),
      ...queries.flatMap(([name, query]) => formsOf(query).map((form) => [name, form])),
    ];
    const python = join(condaBin("sqlite-3.54.1", ["python=3.12", "libsqlite=3.54.1"]), "python");
    const args = [here("drivers/sqlite_limit.py"), sqlitePath(deployment.url)];
    const refused = await output(python, args, { input: JSON.stringify(statements) });
    expect(JSON.parse(refused)).toEqual(["a control"]);
  },
);
