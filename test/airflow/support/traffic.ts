// Real producers for dags/busy.py.
import { type Deployment, here } from "./deployment.js";
import { queueLength } from "./tables.js";

/** Resolves when every event is committed and the scheduler has emptied the queue. */
export async function produce(
  deployment: Deployment,
  scheduler,
  { threads = 1, eventsEach = 1, lateShare = 0 },
) {
  const settings = [threads, eventsEach, lateShare].map(String);
  await deployment.airflow.python([here("drivers/producers.py"), ...settings]);
  await scheduler.until("an empty queue", async () => (await queueLength(deployment)) === 0);
}

export async function startLoopingScheduler(deployment: Deployment, settings) {
  const scheduler = deployment.startScheduler(settings);
  await scheduler.until("the scheduler's loop", () => /Adopting or resetting orphaned/.test(scheduler.log()));
  return scheduler;
}

/** Counts pairs of Dag and event, since each Dag should consume each event once. */
export async function tally({ db }: Deployment) {
  const pairs = `SELECT run.dag_id, link.event_id, COUNT(*) AS times FROM dagrun_asset_event AS link
                 JOIN dag_run AS run ON run.id = link.dag_run_id GROUP BY run.dag_id, link.event_id`;
  const due = await db.value("SELECT COUNT(*) FROM dag CROSS JOIN asset_event");
  return {
    due,
    unlinked: due - (await db.value(`SELECT COUNT(*) FROM (${pairs}) AS pairs`)),
    doubled: await db.value(`SELECT COUNT(*) FROM (${pairs}) AS pairs WHERE times > 1`),
    runs: await db.value("SELECT COUNT(*) FROM dag_run"),
    emptyRuns: await db.value(
      "SELECT COUNT(*) FROM dag_run WHERE id NOT IN (SELECT dag_run_id FROM dagrun_asset_event)",
    ),
  };
}
