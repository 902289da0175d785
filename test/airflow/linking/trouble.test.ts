import { expect, onTestFinished } from "vitest";
import { migrate, uninstall } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { waitFor } from "../../support/wait.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { breakRoutine, ruleOf, UNCAPPED } from "../support/faults.js";
import { startOperator } from "../support/operator.js";
import { pauseAllBut } from "../support/tables.js";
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

slowTest(
  "a deadlock in queueing a task, which ends a stock scheduler, costs one loop",
  { usual: { "3.4.0": "mysql" }, applies: () => engine === "mysql" },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/large.py");
    onTestFinished(deployment.remove);
    const { db } = deployment;
    const operator = await startOperator(deployment);
    await pauseAllBut(deployment, "lone");
    await deployment.drive("drivers/burst.py", "burst", "2");
    await db.query(`CREATE TRIGGER deadlock BEFORE UPDATE ON task_instance FOR EACH ROW
      IF NEW.state = 'queued' THEN SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213; END IF`);
    const states = () => db.column("SELECT state FROM task_instance");

    await expect(waitFor("the deadlock", () => operator.act("work"), 20)).rejects.toThrow(/1213/);
    await operator.restart({});
    await operator.act("work");
    expect(await states()).toEqual(["scheduled"]);
    await db.query("DROP TRIGGER deadlock");
    await operator.act("work");
    expect(await states()).toEqual(["queued"]);
  },
);
