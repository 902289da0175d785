// The queries that the Airflow provider runs. It has no renderer, so it gets them rendered.
import { readdirSync } from "node:fs";
import type { DialectName } from "../src/db/dialects/dialect.js";
import { render, sectionsOf } from "../src/db/template.js";

export const queriesFile = (dialect: DialectName): URL =>
  new URL(`../queries/${dialect}.json`, import.meta.url);

/** A query is a section of sql/inspect that no other section calls. */
function inspectingQueries(dialect: DialectName): string[] {
  const files = readdirSync(new URL("../sql/inspect", import.meta.url), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".sql"))
    .map((path) => `inspect/${path.slice(0, -".sql".length)}`)
    .sort();
  const called = new Set<string>();
  for (const file of files) {
    for (const { body } of sectionsOf(dialect, file).values())
      for (const [, name = ""] of body.matchAll(/([\w/.]+)\(/g))
        called.add(name.includes(".") ? name : `${file}.${name}`);
  }
  return files
    .flatMap((file) => [...sectionsOf(dialect, file).keys()].map((section) => `${file}.${section}`))
    .filter((name) => !called.has(name));
}

/** Without comments, in which SQLAlchemy would take a `:name` for a placeholder, and without indentation. */
export function renderQueries(dialect: DialectName): string {
  const preamble = ["lock", "enter_schema"].filter((name) => sectionsOf(dialect, "install").has(name));
  const names = [
    ...[...preamble, "ledger"].map((name) => `install.${name}`),
    "catalog.routines",
    "catalog.catchup",
    ...inspectingQueries(dialect),
  ];
  const queries = [
    ["install.record", render(dialect, "install.record", { name: "{name}" })],
    ...names.map((name) => [name, render(dialect, name).replace(/--.*/g, "").replace(/\s+/g, " ").trim()]),
  ];
  return `${JSON.stringify(Object.fromEntries(queries), null, 2)}\n`;
}
