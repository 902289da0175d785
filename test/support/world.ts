// Producers and a scheduler, played over the routines alone. Time is in seconds, and passes with each act.
import { callAndCommit, callRaw } from "./callers.js";
import type { Airflow } from "./fixture.js";
import { DAG, insertState } from "./state.js";

export const LOOKBACK = 3600;

/** Airflow's clock starts at `start`. With `lookback` 0, only a producer's open transaction keeps a gap. */
export async function openWorld(
  airflow: Airflow,
  references: object[],
  { start = 0, lookback = LOOKBACK } = {},
) {
  await airflow.load({ references });
  const { db, add, links } = airflow;
  let [now, lastEvent, lastRun] = [start, 0, 0];
  const queued = () =>
    db.column("SELECT asset_id FROM asset_dag_run_queue WHERE target_dag_id = ? ORDER BY 1", [DAG]);

  async function newRun() {
    await add({ runs: [{ id: ++lastRun, at: ++now, created: now, name: `run-${now}` }] });
    await db.query(
      "UPDATE dag_run SET run_after = (SELECT MAX(created_at) FROM asset_dag_run_queue) WHERE id = ?",
      [lastRun],
    );
    return lastRun;
  }

  const world = {
    queued,
    exceptions: () => db.query("SELECT event_id, state FROM asset_link_exception ORDER BY event_id"),
    deleteRuns: (condition = "TRUE") => db.query(`DELETE FROM dag_run WHERE ${condition}`),

    now: () => now,
    wait: (seconds: number) => void (now += seconds),
    /** Sets the counters as a move to another server does, or so far beyond that. */
    async setCounters(jump = 0) {
      const highest = async (table) => Number(await db.value(`SELECT COALESCE(MAX(id), 0) FROM ${table}`));
      [lastEvent, lastRun] = [(await highest("asset_event")) + jump, (await highest("dag_run")) + jump];
    },

    /**
     * Takes an id and a time, and returns the commit. As in Airflow, a producer that finds a queue row writes none.
     * Given a `session`, it keeps a real transaction open on it.
     */
    async begin({ asset = 1, aliases = [], skew = 0, session = undefined } = {}) {
      const event = { id: ++lastEvent, asset, aliases, at: ++now + skew };
      const row = { asset, at: Math.min(event.at, now + 5) };
      const foundARow = (await queued()).includes(asset);
      await session?.begin();
      if (session) await insertState(session, "3.1", { events: [event] });
      return async () => {
        const writesARow = !foundARow && !(await queued()).includes(asset);
        await session?.query("COMMIT");
        await add({ events: session ? [] : [event], queue: writesARow ? [row] : [] });
        return event.id;
      };
    },
    emit: async (event = {}) => (await world.begin(event))(),

    /** The plugin's step. Returns the new run's events, or nothing if it made none. */
    async step(cap = 0) {
      if ((await queued()).length === 0) return undefined;
      const run = await newRun();
      const args = cap ? ["capped", run, cap, false, true] : ["unconsumed", run, false];
      const { linked } = await callAndCommit(db, ...(args as [string]), lookback);
      if (linked > 0) return links(run);
      await world.deleteRuns(`id = ${run}`);
      return undefined;
    },

    /** Airflow's own step, with nothing recorded. */
    async stockStep() {
      if ((await queued()).length === 0) return undefined;
      const run = await newRun();
      await callAndCommit(db, "window", run, true);
      await db.query("DELETE FROM asset_dag_run_queue");
      return links(run);
    },

    async tend(rule = "unconsumed") {
      for (let more = true; more; ) {
        await db.begin();
        const answer = await callRaw(db, "tend", rule, lookback);
        if (answer.run_to_record) await callRaw(db, "record", answer.run_to_record, lookback);
        await db.query("COMMIT");
        more = Boolean(answer.more);
      }
    },

    prune: () => prune(db),
  };
  await world.tend();
  return world;
}

/** Goes once through our tables. */
export async function prune(db) {
  let answer = { next_dag_id: "", more: false };
  do answer = await callAndCommit(db, "prune", answer.next_dag_id);
  while (answer.more || answer.next_dag_id);
}
