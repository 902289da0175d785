import { type Airflow, session } from "./fixture.js";
import { waitFor } from "./wait.js";

const WAITING = {
  postgres:
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
  mysql: `SELECT DISTINCT processlist_id FROM performance_schema.data_locks JOIN performance_schema.threads USING (thread_id)
          WHERE object_schema = DATABASE() AND lock_status = 'WAITING'`,
};

/** Waits until the server shows this many sessions waiting for a lock, and returns their ids. */
export function untilBlocked({ db }: Airflow, sessions = 1) {
  return waitFor(`${sessions} blocked sessions`, async () => {
    const ids = await db.column(WAITING[db.engine]);
    return ids.length >= sessions && ids;
  });
}

/** A promise's value or error, so that it can fail while the test is busy elsewhere. */
export const outcomeOf = (promise: Promise<unknown>) => promise.catch((error) => error);

/** Keeps even readers from the links until the test ends. Returns a function that counts those who wait. */
export async function lockLinks(airflow: Airflow) {
  const isMysql = airflow.engine === "mysql";
  const holder = await session(airflow);
  await holder.begin();
  await holder.query(isMysql ? "LOCK TABLES dagrun_asset_event WRITE" : "LOCK dagrun_asset_event");
  return () =>
    airflow.db.value(
      isMysql
        ? "SELECT COUNT(*) FROM performance_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting%'"
        : `SELECT COUNT(*) FROM (${WAITING.postgres}) AS waiting`,
    );
}
