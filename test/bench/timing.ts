import assert from "node:assert/strict";
import type { Connection } from "../support/connection.js";

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function progress(message: string) {
  console.error(`[${String(Math.round(process.uptime())).padStart(4)} s] ${message}`);
}

/** Distinct ids with this count, least and greatest can only be the burst. */
export async function checkLinks(db: Connection, run: number, { after, last }) {
  const [found] = await db.query(
    `SELECT COUNT(*) AS links, MIN(event_id) AS lowest, MAX(event_id) AS highest
     FROM dagrun_asset_event WHERE dag_run_id = ${run}`,
  );
  assert.deepEqual({ ...found }, { links: last - after, lowest: after + 1, highest: last });
}

/** Only the call is timed. Its links are checked, then rolled back. */
export async function timeLinking({ db, run, burst, call }) {
  await db.begin();
  const started = performance.now();
  await call();
  const milliseconds = performance.now() - started;
  await checkLinks(db, run, burst);
  await db.query("ROLLBACK");
  // Or the next rival would wade through this one's dead rows.
  if (db.engine === "postgres" && burst.last - burst.after > 100) {
    await db.query("VACUUM (INDEX_CLEANUP ON) dagrun_asset_event, asset_dag_run_queue");
  }
  return milliseconds;
}

/** Each rival's median, taking turns, with another going first each round. Round 0 warms up. */
export async function race(
  rivals: Record<string, () => Promise<number>>,
  rounds: number,
  patienceMs = 10_000,
) {
  const names = Object.keys(rivals);
  const times = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const index of names.keys()) {
      const name = names[(index + round) % names.length];
      const spent = times[name].reduce((sum, time) => sum + time, 0);
      // MySQL's plain statement can take many seconds, and three rounds of that will do.
      if (round > 3 && spent > patienceMs) continue;
      times[name].push(await rivals[name]());
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(times[name].slice(1))]));
}
