// Undoing holds the Dag's row, so its cost must follow the ids. Judged by the rows that a server handles, never by time.
import { expect, test } from "vitest";
import { dismiss } from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { engine } from "../support/context.js";
import { session, useAirflow } from "../support/fixture.js";
import { holdStatistics } from "../support/history.js";
import { readsOf } from "../support/reads.js";
import { DAG } from "../support/state.js";

const airflow = useAirflow("3.3");

function rowsIn({ Plans = [], ...node }) {
  const rows =
    node["Actual Rows"] + (node["Rows Removed by Filter"] ?? 0) + (node["Rows Removed by Join Filter"] ?? 0);
  return Plans.reduce((sum, child) => sum + rowsIn(child), rows * node["Actual Loops"]);
}

/** A join with a list reads no buffer, so this counts in the plan of every statement, those in routines too. */
async function rowsHandledOnPostgres(db, work) {
  let rows = 0;
  db.driver.on("notice", ({ message }) => {
    rows += rowsIn(JSON.parse(message.slice(message.indexOf("{"))).Plan);
  });
  await db.query("LOAD 'auto_explain'");
  const settings = {
    min_duration: 0,
    analyze: true,
    timing: false,
    nested_statements: true,
    format: "json",
    level: "notice",
  };
  for (const [name, value] of Object.entries(settings))
    await db.query(`SET auto_explain.log_${name} = ${value}`);
  await work();
  return rows;
}

async function costOfUndoing(count: number) {
  await airflow.load({ references: [{ asset: 1, at: "2025-01-01 00:00:00.000000" }] });
  await holdStatistics(airflow.db);
  await addEvents(airflow.db, { count });
  const target = { dagId: DAG, eventIds: Array.from({ length: count }, (_, index) => index + 1) };
  await dismiss(airflow.url, target);
  const db = await session(airflow);
  const undo = async () =>
    expect((await dismiss(db.driver, target, { undo: true })).event_ids).toEqual(target.eventIds);
  return (engine === "postgres" ? rowsHandledOnPostgres : readsOf)(db, undo);
}

// SQLite's driver has no counter of rows. The benchmark covers it.
test.runIf(engine !== "sqlite")("undoing 10 times the ids costs at most 12 times as much", async () => {
  const [few, many] = [await costOfUndoing(200), await costOfUndoing(2000)];
  console.log(`${engine}: ${few} rows for 200 ids, and ${many} for 2,000`);
  expect(many).toBeGreaterThan(2000);
  expect(many / few).toBeLessThanOrEqual(12);
});
