import { expect, onTestFinished } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../combinations.js";
import { type Deployment, deploy } from "../deployment.js";
import { fullSize } from "../selection.js";
import { clearRunsAndEvents } from "../tables.js";
import { produce, startLoopingScheduler, tally } from "./traffic.js";

const traffic = { threads: 4, eventsEach: fullSize ? 250 : 30, lateShare: 0.1 };

/** An unlinked event is waiting if one more trigger brings it in, and lost if not. */
async function soak(deployment: Deployment, settings) {
  await clearRunsAndEvents(deployment);
  const scheduler = await startLoopingScheduler(deployment, settings);
  await produce(deployment, scheduler, traffic);
  const { unlinked, due } = await tally(deployment);
  await produce(deployment, scheduler, { eventsEach: 1 });
  const { unlinked: lost, doubled, runs, emptyRuns } = await tally(deployment);
  await scheduler.stop();
  return { due, lost, doubled, waiting: unlinked - lost, runs, emptyRuns };
}

slowTest(
  "with producers that commit late, the stock rule loses events and the opt-in rule none",
  // SQLite has one writer at a time, so no run can overtake a producer.
  { usual: { "3.0.6": "postgres" }, applies: (version) => version < "3.4" && engine !== "sqlite" },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "plugin/dags/busy.py");
    onTestFinished(deployment.remove);
    const stock = await soak(deployment, { plugin: false });
    const optIn = await soak(deployment, { plugin: true, options: { rule: "unconsumed" } });
    console.log(JSON.stringify({ version, engine, stock, optIn }));

    expect(stock.lost).toBeGreaterThan(0);
    expect(optIn).toMatchObject({ due: 3 * traffic.threads * traffic.eventsEach, lost: 0, doubled: 0 });
  },
);
