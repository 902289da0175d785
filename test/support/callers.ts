// The two ways that every routine is tested: through the wrapper, and as any language would call it.
import { readRoutine } from "../../scripts/routines.js";
import {
  linkCapped,
  linkPartition,
  linkQueue,
  linkQueueCapped,
  linkUnconsumed,
  linkWindow,
} from "../../src/index.js";
import type { Connection } from "./connection.js";

const parametersOf = (routine: string) =>
  (PARAMETERS[routine] ??= readRoutine("sqlite", `asset_link_${routine}`).parameters.map(({ name }) => name));
const PARAMETERS: Record<string, string[]> = {};

export function storedSteps(db: Connection, routine: string) {
  return db.column("SELECT sql FROM asset_link_statement WHERE routine = ? ORDER BY step", [
    `asset_link_${routine}`,
  ]);
}

async function runSteps(db: Connection, routine: string, args) {
  const values = args.map((value) => (typeof value === "boolean" ? Number(value) : value));
  const named = Object.fromEntries(parametersOf(routine).map((name, index) => [name, values[index]]));
  let result;
  for (const sql of await storedSteps(db, routine)) {
    const [row, ...more] = await db.query(sql, [named]);
    if (more.length > 0) throw new Error(`A step returned several rows: ${sql}`);
    if (row?.error_code) throw Object.assign(new Error(row.error_message), { code: row.error_code });
    const { done, ...columns } = row ?? {};
    if (row) result = columns;
    if (done === 1) break;
  }
  return result;
}

/** Opens no transaction. An error's `code` is its SQLSTATE on both servers. */
export async function callRaw(db: Connection, routine: string, ...args) {
  if (db.engine === "sqlite") return runSteps(db, routine, args);
  const [first] = await db
    .query(`CALL asset_link_${routine}(${args.map(() => "?").join()})`, args)
    .catch((error) => {
      throw Object.assign(error, { code: error.sqlState ?? error.code });
    });
  return db.engine === "mysql" ? first[0] : first;
}

export async function callAndCommit(db: Connection, routine: string, ...args) {
  await db.begin();
  // A failed call is committed too, to show that it wrote nothing.
  return callRaw(db, routine, ...args).finally(() => db.query("COMMIT"));
}

const WRAPPERS = {
  window: linkWindow,
  partition: linkPartition,
  queue: linkQueue,
  unconsumed: linkUnconsumed,
  capped: linkCapped,
  queue_capped: linkQueueCapped,
};

export function callWrapper(db: Connection, routine: string, ...args) {
  return WRAPPERS[routine](db.driver, ...args);
}

export const CALLERS = [
  { via: "raw SQL", call: callAndCommit },
  { via: "the wrapper", call: callWrapper },
];

/** SQLite has no session zone. */
export async function moveToNewYork(db: Connection) {
  if (db.engine === "postgres") await db.query("SET TimeZone = 'America/New_York'");
  if (db.engine !== "mysql") return;
  await db.query("SET time_zone = 'SYSTEM'");
  const repeatsAnHour = await db.value("SELECT FROM_UNIXTIME(1793511000) = FROM_UNIXTIME(1793514600)");
  if (!repeatsAnHour) throw new Error("These tests need mysqld to run with TZ=America/New_York");
}
