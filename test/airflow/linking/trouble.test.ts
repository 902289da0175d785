import { expect, onTestFinished } from "vitest";
import { migrate, uninstall } from "../../../src/index.js";
import { serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { breakRoutine, ruleOf, UNCAPPED } from "../support/faults.js";
import { produce, startLoopingScheduler, tally } from "../support/traffic.js";

slowTest(
  "a real scheduler in trouble keeps running, says why and loses no event",
  { usual: { "3.3.2": "postgres" } },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/busy.py");
    onTestFinished(deployment.remove);
    const settings = { plugin: true, options: { ...UNCAPPED, recheck_seconds: 0 } };
    let events = 0;

    async function expectOneMoreEventLinked(scheduler, reason: RegExp) {
      await produce(deployment, scheduler, { eventsEach: 1 });
      const due = 3 * ++events;
      expect(await tally(deployment)).toEqual({ due, runs: due, unlinked: 0, doubled: 0, emptyRuns: 0 });
      expect(scheduler.log()).toMatch(reason);
      expect(scheduler.isRunning()).toBe(true);
    }

    await uninstall(deployment.url);
    const scheduler = await startLoopingScheduler(deployment, settings);
    await expectOneMoreEventLinked(scheduler, /Cannot find asset_link_/);
    expect(scheduler.log().match(/Cannot find asset_link_/g)).toHaveLength(1);

    await migrate(deployment.url);
    await breakRoutine(deployment, ruleOf(version));
    await expectOneMoreEventLinked(scheduler, /failed for Dag consumer_.*out of order/);
    await scheduler.stop();

    deployment.copyInto("plugins", "instruments/future_release.py");
    const future = await startLoopingScheduler(deployment, settings);
    await expectOneMoreEventLinked(future, /Airflow 4.0.0 is not a release that this plugin knows/);
  },
);
