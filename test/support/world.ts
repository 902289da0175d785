// Producers and a scheduler, played over the routines alone. Time is in seconds, and passes with each act.
import { callAndCommit, callRaw } from "./callers.js";
import type { Airflow } from "./fixture.js";
import { DAG } from "./state.js";

export const LOOKBACK = 3600;

export async function openWorld(airflow: Airflow, references: object[]) {
  await airflow.load({ references });
  const { db, add, links } = airflow;
  let [now, lastEvent, lastRun] = [0, 0, 0];
  const queued = () =>
    db.column("SELECT asset_id FROM asset_dag_run_queue WHERE target_dag_id = ? ORDER BY 1", [DAG]);

  async function newRun() {
    await add({ runs: [{ id: ++lastRun, at: ++now, created: now }] });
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

    /** Takes an id and a time, and returns the commit. As in Airflow, a producer that finds a queue row writes none. */
    async begin({ asset = 1, aliases = [], skew = 0 } = {}) {
      const event = { id: ++lastEvent, asset, aliases, at: ++now + skew };
      const foundARow = (await queued()).includes(asset);
      return async () => {
        const writesARow = !foundARow && !(await queued()).includes(asset);
        await add({ events: [event], queue: writesARow ? [{ asset, at: event.at }] : [] });
        return event.id;
      };
    },
    emit: async (event = {}) => (await world.begin(event))(),

    /** The plugin's step. Returns the new run's events, or nothing if it made none. */
    async step(cap = 0) {
      if ((await queued()).length === 0) return undefined;
      const run = await newRun();
      const args = cap ? ["capped", run, cap, false, true] : ["unconsumed", run, false];
      const { linked } = await callAndCommit(db, ...(args as [string]), LOOKBACK);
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
        const answer = await callRaw(db, "tend", rule, LOOKBACK);
        if (answer.run_to_record) await callRaw(db, "record", answer.run_to_record, LOOKBACK);
        await db.query("COMMIT");
        more = Boolean(answer.more);
      }
    },
  };
  await world.tend();
  return world;
}
