// Shows that the recorded cases are sharp enough to catch a slip in the window rule.
import { expect, test } from "vitest";
import { withSession } from "../../src/db/database.js";
import { readMigrations } from "../../src/install/shipped.js";
import { callAndCommit } from "../support/callers.js";
import { engine } from "../support/context.js";
import { useAirflow } from "../support/fixture.js";
import { recordedCases } from "../support/recorded-cases.js";

const airflow = useAirflow("3.1");
const migration = readMigrations(engine).findLast(({ routine }) => routine === "asset_link_window");
const original = migration.sql.replace(/--.*/g, "");

function mutate(pattern: RegExp, replacement: string) {
  // The span only says where to look, so a slip in it that widens it changes no answer.
  const [spanStart, spanEnd] = [original.indexOf("WITH glance"), original.indexOf(") AS span")];
  const sites = [...original.matchAll(pattern)].filter(({ index }) => index < spanStart || index > spanEnd);
  return sites.map(({ 0: found, index }) => ({
    change: `${original
      .slice(index - 24, index)
      .split("\n")
      .at(-1)}[${found} to ${replacement}]`,
    sql: original.slice(0, index) + replacement + original.slice(index + found.length),
  }));
}

const mutants = [
  ...mutate(/ > /g, " >= "),
  ...mutate(/timestamp <= /g, "timestamp < "),
  ...mutate(/AND e.asset_id NOT IN/g, "AND FALSE AND e.asset_id NOT IN"),
];

async function passesRecordedCases(sql: string) {
  await withSession(airflow.url, {}, ({ installer }) =>
    installer.exclusively(() => installer.restore({ ...migration, sql })),
  );
  for (const { state, expected } of recordedCases) {
    await airflow.load(state);
    await callAndCommit(airflow.db, "window", 1, true);
    if (String(await airflow.links(1)) !== String(expected)) return false;
  }
  return true;
}

test("the routine as shipped passes, and has both arms to mutate", async () => {
  expect(await passesRecordedCases(original)).toBe(true);
  expect(mutants).toHaveLength(6);
});

test.each(mutants)("$change fails", async ({ sql }) => {
  expect(await passesRecordedCases(sql)).toBe(false);
});
