import { expect, onTestFinished } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../combinations.js";
import { type Deployment, deploy } from "../deployment.js";
import { fullSize } from "../selection.js";
import { clearRunsAndEvents } from "../tables.js";
import { produce, startLoopingScheduler, tally } from "./traffic.js";

// With one producer, events commit in timestamp order, so each run's window can be worked out afterwards.
const RUNS_THAT_DIFFER_FROM_THEIR_WINDOW = `
  SELECT COUNT(DISTINCT run.id) FROM dag_run AS run CROSS JOIN asset_event AS event
  WHERE EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = run.id AND event_id = event.id)
     <> (event.timestamp <= run.run_after AND NOT EXISTS (
           SELECT 1 FROM dag_run AS earlier
           WHERE earlier.dag_id = run.dag_id
             AND earlier.run_after < run.run_after AND earlier.run_after >= event.timestamp))`;

async function race(deployment: Deployment, settings) {
  const { db } = deployment;
  await clearRunsAndEvents(deployment);
  const schedulers = await Promise.all([1, 2].map(() => startLoopingScheduler(deployment, settings)));
  await schedulers[0].until("runs from both schedulers", async () => {
    await produce(deployment, schedulers[1], { eventsEach: fullSize ? 200 : 60 });
    return (await db.value("SELECT COUNT(DISTINCT creating_job_id) FROM dag_run")) === 2;
  });
  expect(schedulers.map((scheduler) => scheduler.isRunning())).toEqual([true, true]);
  const log = schedulers.map((scheduler) => scheduler.log()).join("\n");
  await deployment.stopAll();
  return {
    ...(await tally(deployment)),
    offWindow: await db.value(RUNS_THAT_DIFFER_FROM_THEIR_WINDOW),
    failedCalls: log.match(/asset_link_\w+ failed for Dag.*rolled back/g)?.length ?? 0,
    calls: log.match(/ linked \d+ events to run /g)?.length ?? 0,
  };
}

slowTest(
  "two schedulers create no doubled or empty run",
  { usual: { "3.4.0": "mysql" }, applies: () => engine !== "sqlite" },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "plugin/dags/busy.py");
    onTestFinished(deployment.remove);
    const stock = fullSize && (await race(deployment, { plugin: false }));
    const plugin = await race(deployment, { plugin: true });
    const optIn =
      fullSize &&
      version < "3.4" &&
      (await race(deployment, { plugin: true, options: { rule: "unconsumed" } }));
    console.log(JSON.stringify({ version, engine, stock, plugin, optIn }));

    expect(plugin.calls).toBeGreaterThanOrEqual(plugin.runs);
    expect(plugin).toMatchObject({ failedCalls: 0, doubled: 0, emptyRuns: 0 });
    if (version >= "3.4") expect(plugin.unlinked).toBe(0);
    else expect(plugin.offWindow).toBe(0);
    if (optIn) expect(optIn).toMatchObject({ failedCalls: 0, doubled: 0 });
  },
);
