// Measures what Airflow loads after a run is linked: npx tsx test/airflow/plugin/reloads.ts [release] [events]
import { obtainServer } from "../../support/servers.js";
import { type Deployment, deploy } from "../deployment.js";
import { clearRunsAndEvents, queueBacklog } from "../tables.js";
import { startApiServer } from "./api-server.js";

const [version = "3.1.8", manyEvents = "50000"] = process.argv.slice(2);

// A task of a large run would otherwise give up before the API server has answered.
const PATIENCE = {
  AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: "900",
  AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT: "900",
};

/** One run with one task that does nothing, on a real scheduler, API server and local executor. */
async function measure(deployment: Deployment, events: number, plugin: boolean) {
  const { db } = deployment;
  await clearRunsAndEvents(deployment);
  await queueBacklog(deployment, "bulk_consumer", "bulk", events);
  const apiServer = await startApiServer(deployment);
  const scheduler = deployment.startScheduler({ plugin, env: PATIENCE });
  await scheduler.until("the task's report", () => /TaskInstance Finished/.test(scheduler.log()), 1800);
  await scheduler.until("the run's end", () => db.value("SELECT end_date FROM dag_run"));
  const [task] = await db.query("SELECT state, queued_dttm, end_date FROM task_instance");
  const figures = {
    events: await db.value("SELECT COUNT(*) FROM dagrun_asset_event"),
    plugin,
    "scheduler MB": Math.round(scheduler.peakRssMb()),
    "API server MB": Math.round(apiServer.peakRssMb()),
    "task queued to ended, s": (task.end_date - task.queued_dttm) / 1000,
    task: task.state,
  };
  await deployment.stopAll();
  return figures;
}

const server = await obtainServer("postgres");
try {
  const deployment = await deploy(version, server.url, "plugin/dags/pipeline.py");
  try {
    console.table([
      await measure(deployment, 10, false),
      await measure(deployment, Number(manyEvents), false),
      await measure(deployment, Number(manyEvents), true),
    ]);
  } finally {
    await deployment.remove();
  }
} finally {
  await server.stop();
}
