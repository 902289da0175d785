// Triggers that make each row slow to write, so that a command overruns its limit with no lock in its way.
import { onTestFinished } from "vitest";
import type { Airflow } from "./fixture.js";
import { RECORD_TABLES } from "./released.js";

export const WRITTEN_TABLES = ["dagrun_asset_event", "asset_dag_run_queue", ...RECORD_TABLES];

/** They do nothing until `slowDown` is called. */
export async function addSlowTriggers({ db }: Airflow) {
  await db.query("CREATE TABLE slowness (amount DOUBLE PRECISION)");
  if (db.engine === "postgres") {
    await db.query(`CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
                    AS 'BEGIN PERFORM pg_sleep(amount) FROM slowness; RETURN NULL; END'`);
  }
  const action = {
    postgres: "EXECUTE FUNCTION slow()",
    mysql: "DO SLEEP(COALESCE((SELECT amount FROM slowness), 0))",
    sqlite: `BEGIN SELECT (
      WITH RECURSIVE down (n) AS (SELECT amount FROM slowness UNION ALL SELECT n - 1 FROM down WHERE n > 0)
      SELECT COUNT(*) FROM down); END`,
  }[db.engine];
  for (const table of WRITTEN_TABLES)
    for (const change of ["INSERT", "DELETE"])
      await db.query(
        `CREATE TRIGGER slow_${change}_${table} AFTER ${change} ON ${table} FOR EACH ROW ${action}`,
      );
}

/** Until the test ends, each row takes `amount` seconds on a server. SQLite cannot sleep, and counts to it. */
export async function slowDown({ db }: Airflow, amount: number) {
  await db.query(`INSERT INTO slowness VALUES (${amount})`);
  onTestFinished(async () => {
    await db.query("DELETE FROM slowness");
  });
}
