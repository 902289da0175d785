// What it costs a real `airflow scheduler` to create one run from many events.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Deployment, deploy } from "./deployment.js";
import { UNCAPPED } from "./faults.js";
import { clearRunsAndEvents, queueBacklog, queueLength } from "./tables.js";

export async function deployForMeasuring(version: string, serverUrl: string) {
  const deployment = await deploy(version, serverUrl, "dags/single.py");
  deployment.copyInto("plugins", "instruments/stopwatch.py");
  return deployment;
}

/**
 * Starts a scheduler, and stops it once the run has succeeded. A deployment can be measured many times.
 * `seconds` covers the whole transaction that creates and links the run, with its commit.
 */
export async function measureOn(deployment: Deployment, { events, plugin }) {
  const { db, airflow } = deployment;
  const stopwatch = join(airflow.home, "stopwatch.txt");
  rmSync(stopwatch, { force: true });
  await clearRunsAndEvents(deployment);
  await queueBacklog(deployment, "consumer", "orders", events);

  const scheduler = deployment.startScheduler({ plugin, options: UNCAPPED });
  try {
    const succeeded = () => db.value("SELECT COUNT(*) FROM dag_run WHERE state = 'success'");
    await scheduler.until("the run's success", succeeded, 3600);
    const [links] = await db.query(
      `SELECT COUNT(*) AS linked, MIN(event_id) AS lowest, MAX(event_id) AS highest,
              COUNT(DISTINCT dag_run_id) AS runs
       FROM dagrun_asset_event`,
    );
    return {
      complaints: scheduler.log().match(/.*asset_link_\w+ failed.*/g) ?? [],
      linked: links.linked as number,
      runs: links.runs as number,
      eventIds: [links.lowest, links.highest],
      stillQueued: await queueLength(deployment),
      linkedByPlugin: scheduler.log().includes(` linked ${links.linked} events to run `),
      peakRssMb: scheduler.peakRssMb(),
      seconds: Number(readFileSync(stopwatch, "utf8").split("\n")[0]),
    };
  } finally {
    await scheduler.stop();
  }
}
