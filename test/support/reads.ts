// What an engine reads, for the tests that must not go by time.
import { readFileSync } from "node:fs";
import { engine } from "./context.js";

const METERS = {
  // Buffers.
  postgres: {
    read: (db) =>
      db.value(
        "SELECT SUM(pg_stat_get_xact_blocks_fetched(oid))::int FROM pg_class WHERE relnamespace = 'public'::regnamespace",
      ),
    limit: 400,
  },
  // Rows.
  mysql: {
    read: (db) =>
      db.value(
        "SELECT SUM(variable_value) FROM performance_schema.session_status WHERE variable_name LIKE 'Handler_read%'",
      ),
    limit: 3000,
  },
  // Pages, which this process must read from the file once SQLite's cache is emptied.
  sqlite: {
    read(db) {
      db.driver.pragma("shrink_memory");
      return Number(/rchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))[1]) / 4096;
    },
    limit: 110,
  },
};
const meter = METERS[engine];
/** What a small link may read. */
export const { limit } = meter;

/**
 * Rows of the database's own tables, for a command. On PostgreSQL one buffer holds many rows, so a scan of thousands can hide among
 * the probes of a long query. MySQL's handler counts the catalog too, and reads all of that or little as its statistics change.
 */
export function rowsRead(db) {
  if (engine === "sqlite") return meter.read(db);
  if (engine === "mysql")
    return db.value(
      "SELECT SUM(count_fetch) FROM performance_schema.table_io_waits_summary_by_table WHERE object_schema = DATABASE()",
    );
  return db.value(
    "SELECT SUM(pg_stat_get_xact_tuples_returned(oid))::int FROM pg_class WHERE relnamespace = 'public'::regnamespace",
  );
}

export async function readsOf(db, work, read = meter.read) {
  await db.begin();
  const before = await read(db);
  await work();
  const reads = (await read(db)) - before;
  await db.query("ROLLBACK");
  return reads;
}
