// How the commands that write scale with the number of events that they are given.
import assert from "node:assert/strict";
import { dismiss, migrate, requeue } from "../../src/index.js";
import { createAirflowTables } from "../support/airflow-tables.js";
import { addEvents } from "../support/bulk.js";
import { createDatabase } from "../support/database.js";
import { gatherStatistics } from "../support/history.js";
import { DAG, insertBasics, insertState } from "../support/state.js";
import { progress, race } from "./timing.js";

// The lookback takes in every event.
const OPTIONS = { rule: "unconsumed", lookbackSeconds: 86_400, timeoutSeconds: 0 } as const;
const NOON = "2026-01-01 12:00:00.000000";

const dismissed = async (...args: Parameters<typeof dismiss>) => (await dismiss(...args)).event_ids;

/** Each returns the events that it changed. */
const COMMANDS = {
  dismiss: (db, named) => dismissed(db, named, OPTIONS),
  "dismiss --undo": (db, named) => dismissed(db, named, { ...OPTIONS, undo: true }),
  "dismiss --until": (db) => dismissed(db, { dagId: DAG, until: NOON }, OPTIONS),
  requeue: async (db, named) => (await requeue(db, named, OPTIONS)).dags[0].requeued,
  "requeue --again": async (db, named) =>
    (await requeue(db, { ...named, again: true }, OPTIONS)).dags[0].requeued,
};

/** A Dag whose one run took its latest event, and passed over `count` earlier ones. */
async function build(serverUrl: string, shape: string, count: number) {
  const database = await createDatabase(serverUrl);
  const db = await database.connect();
  await createAirflowTables(db, shape);
  await insertBasics(db);
  await migrate(database.url);
  await addEvents(db, { count });
  await insertState(db, shape, {
    references: [{ asset: 1, at: "2025-01-01 00:00:00.000000" }],
    events: [{ id: count + 1, at: NOON }],
    runs: [{ id: 1, at: NOON, created: NOON, events: [count + 1] }],
  });
  const named = { dagId: DAG, eventIds: Array.from({ length: count }, (_, index) => index + 1) };

  // On an open connection, so that connecting does not flatter the ratio.
  async function time(command: string) {
    await db.begin();
    if (command === "dismiss --undo") await COMMANDS.dismiss(db.driver, named);
    const started = performance.now();
    const changed = await COMMANDS[command](db.driver, named);
    const milliseconds = performance.now() - started;
    assert.deepEqual(changed, named.eventIds);
    await db.query("ROLLBACK");
    return milliseconds;
  }
  return { ...database, db, time };
}

export async function measureWrites(engine, serverUrl, { oldEvents, only }) {
  const events = oldEvents / 1000;
  const rows = [];
  for (const shape of ["3.3", "3.4"]) {
    const [few, many] = [await build(serverUrl, shape, events), await build(serverUrl, shape, 10 * events)];
    for (const statistics of [false, true]) {
      if (statistics) for (const { db } of [few, many]) await gatherStatistics(db);
      for (const command of Object.keys(COMMANDS)) {
        const name = `${command} on ${shape}`;
        if (!name.includes(only)) continue;
        const milliseconds = await race({ few: () => few.time(command), many: () => many.time(command) }, 3);
        progress(
          `${engine}: ${name} took ${milliseconds.few.toFixed()} and ${milliseconds.many.toFixed()} ms`,
        );
        rows.push({ engine, name, statistics, events, milliseconds });
      }
    }
    await few.drop();
    await many.drop();
  }
  return rows;
}
