import { expect, onTestFinished } from "vitest";
import { migrate, uninstall } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { queueLength } from "../support/tables.js";
import { order, startStepper } from "../support/stepper.js";
import { startLoopingScheduler } from "../support/traffic.js";

slowTest(
  "with the routines dropped under 500 Dags, heartbeats and timed runs go on, and no event is lost or doubled",
  { usual: { "3.3.2": "postgres" }, applies: (version) => version === "3.3.2" && engine !== "sqlite" },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/crowd.py");
    onTestFinished(deployment.remove);
    const { db, url } = deployment;
    const producer = startStepper(deployment);
    const scheduler = await startLoopingScheduler(deployment, {
      plugin: true,
      options: { recheck_seconds: 5 },
      env: { AIRFLOW__SCHEDULER__SCHEDULER_HEARTBEAT_SEC: "1" },
    });
    await scheduler.until("the routines to be found", () => scheduler.log().includes("Found asset_link_"));
    await uninstall(url);
    await producer.emit(order("a"), order("b"));
    await scheduler.until("the loss to be noticed", () =>
      scheduler.log().includes("Cannot find asset_link_"),
    );

    const timedRuns = () => db.value("SELECT COUNT(*) FROM dag_run WHERE dag_id = 'timed'");
    const [before, heartbeats] = [await timedRuns(), new Set()];
    await scheduler.until("heartbeats and timed runs", async () => {
      heartbeats.add(JSON.stringify(await db.value("SELECT latest_heartbeat FROM job")));
      return heartbeats.size > 3 && (await timedRuns()) >= before + 3;
    });
    const failed = scheduler.log().match(/\w+(?= failed for Dag)/g) ?? [];
    expect(failed, "each routine fails at most once").toEqual([...new Set(failed)]);
    // No run is held: Airflow links alone.
    await scheduler.until("Airflow's own links", () => db.value("SELECT COUNT(*) FROM dagrun_asset_event"));

    await migrate(url);
    await scheduler.until(
      "the routines to be back",
      () => scheduler.log().match(/Found asset_link_/g).length > 1,
    );
    // The record went with the routines, so what Airflow has stranded comes with the next trigger.
    await producer.emit(order("c"));
    await scheduler.until("an empty queue", async () => (await queueLength(deployment)) === 0, 600);
    const linksByDag = await db.column(
      `SELECT COUNT(*) FROM dagrun_asset_event JOIN dag_run AS run ON run.id = dag_run_id GROUP BY run.dag_id, event_id`,
    );
    expect(linksByDag).toEqual(Array(1500).fill(1));
  },
);
