// Large data sets, generated inside the database.
import type { Connection } from "./connection.js";

/** A FROM item with one column, `n`, from 1 to `count`. */
export function series(engine: string, count: number) {
  if (engine === "postgres") return `generate_series(1, ${count}) AS series (n)`;
  if (engine === "sqlite") {
    return `(WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < ${count}) SELECT n FROM up) AS series`;
  }
  const upTo = (last: number) =>
    `JSON_TABLE(CONCAT('[', REPEAT('0,', ${last - 1}), '0]'), '$[*]' COLUMNS (i FOR ORDINALITY))`;
  const n = "(thousands.i - 1) * 1000 + ones.i";
  const from = `${upTo(Math.ceil(count / 1000))} AS thousands STRAIGHT_JOIN ${upTo(1000)} AS ones`;
  return `(SELECT ${n} AS n FROM ${from} WHERE ${n} <= ${count}) AS series`;
}

/** SQL for the instant `seconds` (also SQL) after 2026-01-01. */
export function secondsIn(engine: string, seconds: string | number) {
  return {
    postgres: `timestamptz '2026-01-01 00:00:00+00' + (${seconds}) * interval '1 second'`,
    mysql: `TIMESTAMP '2026-01-01 00:00:00' + INTERVAL (${seconds}) SECOND`,
    sqlite: `datetime('2026-01-01', (${seconds}) || ' seconds') || '.000000'`,
  }[engine];
}

/** Adds events with ids from `after + 1`. An event's timestamp is its id in seconds; `asset` is SQL over `n`. */
export function addEvents(
  db: Connection,
  { after = 0, count, asset = "1", payloadBytes = 2, at = (id: string) => secondsIn(db.engine, id) },
) {
  const payload = payloadBytes > 2 ? `{"p":"${"x".repeat(payloadBytes - 8)}"}` : "{}";
  return db.query(
    `INSERT INTO asset_event (id, asset_id, extra, timestamp)
     SELECT ${after} + n, ${asset}, '${payload}', ${at(`${after} + n`)}
     FROM ${series(db.engine, count)}`,
  );
}
