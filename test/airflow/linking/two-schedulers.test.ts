// Two real scheduler processes, beside real producers of which some commit late.
import { expect, onTestFinished } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { fullSize } from "../support/selection.js";
import { clearRunsAndEvents } from "../support/tables.js";
import { produce, startLoopingScheduler, tally } from "../support/traffic.js";

const traffic = { threads: 4, eventsEach: fullSize ? 250 : 30, lateShare: 0.1 };

async function race(deployment: Deployment, plugin: boolean) {
  const { db } = deployment;
  await clearRunsAndEvents(deployment);
  const schedulers = await Promise.all([1, 2].map(() => startLoopingScheduler(deployment, { plugin })));
  await schedulers[0].until("runs from both schedulers", async () => {
    await produce(deployment, schedulers[1], traffic);
    return (await db.value("SELECT COUNT(DISTINCT creating_job_id) FROM dag_run")) === 2;
  });
  // No other trigger comes.
  if (plugin)
    await schedulers[0].until("the last event", async () => (await tally(deployment)).unlinked === 0, 60);
  expect(schedulers.map((scheduler) => scheduler.isRunning())).toEqual([true, true]);
  const log = schedulers.map((scheduler) => scheduler.log()).join("\n");
  await deployment.stopAll();
  return {
    ...(await tally(deployment)),
    fallbacks: log.match(/.*That is rolled back/g) ?? [],
    retries: log.match(/asset_link_\w+ failed.*trying again/g)?.length ?? 0,
    calls: log.match(/ linked \d+ events to run /g)?.length ?? 0,
  };
}

slowTest(
  "with no option set, every event comes once and no run is empty",
  // SQLite has one writer at a time, so no run can overtake a producer.
  { usual: { "3.1.8": "mysql", "3.3.2": "postgres" }, applies: () => engine !== "sqlite" },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/busy.py");
    onTestFinished(deployment.remove);
    const stock = fullSize && (await race(deployment, false));
    const plugin = await race(deployment, true);
    console.log(JSON.stringify({ version, engine, stock, plugin }));

    expect(plugin.calls).toBeGreaterThanOrEqual(plugin.runs);
    expect(plugin).toMatchObject({ fallbacks: [], unlinked: 0, doubled: 0, emptyRuns: 0 });
  },
);
