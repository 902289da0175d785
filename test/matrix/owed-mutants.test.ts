// Shows that one short day is sharp enough to catch a slip in the default rule.
import { expect, test } from "vitest";
import { withSession } from "../../src/db/database.js";
import { readMigrations } from "../../src/install/shipped.js";
import { callAndCommit } from "../support/callers.js";
import { engine } from "../support/context.js";
import { useAirflow } from "../support/fixture.js";
import { DAG } from "../support/state.js";
import { openWorld } from "../support/world.js";

const airflow = useAirflow("3.1");
const migration = readMigrations(engine).findLast(({ routine }) => routine === "asset_link_unconsumed");

const SLIPS: [string, RegExp, string][] = [
  ["takes the event at the mark again", /OR e\.id > /g, "OR e.id >= "],
  ["takes an alias's last event again", / \+ 1 AS first_id/g, " AS first_id"],
  ["passes over an alias's next event", / \+ 1 AS first_id/g, " + 2 AS first_id"],
  ["forgets a late event", /(noted\.state = '+)owed/g, "$1lost"],
  ["forgets a replay", /noted\.again_at IS NOT NULL/g, "FALSE"],
  [
    "replays for ever",
    /WHEN again_at IS NULL THEN \(/g,
    "WHEN again_at IS NOT NULL THEN FALSE WHEN TRUE THEN (",
  ],
  ["overlooks a dismissal", /noted\.event_id = e\.id\) IS NULL/g, "FALSE) IS NULL"],
  ["leaves the queue", /(WHERE \(?)target_dag_id = /g, "$1FALSE AND target_dag_id = "],
];

async function runsOfADay(sql: string) {
  await withSession(airflow.url, {}, ({ installer }) =>
    installer.exclusively(() => installer.restore({ ...migration, sql })),
  );
  const world = await openWorld(airflow, [{ asset: 1 }, { alias: 1 }]);
  const [aliased, runs] = [{ asset: 2, aliases: [1] }, []];
  const step = async (cap = 0) => runs.push(await world.step(cap), (await world.queued()).length);
  await world.emit();
  await world.emit();
  await step(1);
  const commit = await world.begin();
  await world.emit();
  await world.emit(aliased);
  await step();
  await commit();
  await world.emit(aliased);
  await callAndCommit(airflow.db, "dismiss", DAG, `[${await world.emit()}]`, null, false);
  await callAndCommit(airflow.db, "replay", DAG, "[1]");
  await step();
  await world.emit();
  await step();
  return runs;
}

const RIGHT = [[1], 1, [2, 4, 5], 0, [1, 3, 6], 0, [8], 0];

test("the routine as shipped gives each event once, and the replayed one twice", async () => {
  expect(await runsOfADay(migration.sql)).toEqual(RIGHT);
});

test.each(SLIPS)("one that %s fails", async (_, pattern, replacement) => {
  expect(migration.sql).toMatch(pattern);
  expect(await runsOfADay(migration.sql.replace(pattern, replacement))).not.toEqual(RIGHT);
});
