// What operators have met between an event's delivery and its processing.
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { dismiss, explainDag, requeue } from "../../../src/index.js";
import { serverUrl } from "../../support/context.js";
import { summarise } from "../../support/findings.js";
import { describeReleases } from "../support/combinations.js";
import { writeDag } from "../support/dag-files.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { type Operator, startOperator } from "../support/operator.js";
import { fullSize } from "../support/selection.js";
import { clearRunsAndEvents, runsByDag } from "../support/tables.js";

function testRelease(version: string) {
  let deployment: Deployment;
  let operator: Operator;
  const emit = (asset: string, label: string) => operator.emit(asset, { extra: { label } });
  const loop = () => operator.act("end_runs").then(operator.createRuns);
  async function schedule(assets: string, tags: string[] = []) {
    writeDag(deployment, "consumer", assets, tags);
    await operator.act("process_dag_files");
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/producer.py");
    Object.assign(deployment.airflow.env, { AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL: "0" });
    operator = await startOperator(deployment);
  });
  beforeEach(() => clearRunsAndEvents(deployment).then(() => operator.restart({})));
  afterAll(() => deployment?.remove());

  test("a dismissed event does not count towards a & b", async () => {
    await schedule("a & b");
    const wrong = await emit("a", "wrong");
    await loop();
    await dismiss(deployment.url, { dagId: "consumer", eventIds: [wrong] });
    await emit("b", "b");
    await loop();
    expect(await runsByDag(deployment)).toEqual({});
    await emit("a", "a");
    await loop();
    expect(await runsByDag(deployment)).toEqual({ consumer: ["b a"] });
  });

  test.for([{ isDeleted: false }, { isDeleted: true }])(
    "a replay comes once, though the plugin is off for a while; first run deleted: $isDeleted",
    async ({ isDeleted }) => {
      await schedule("[a]");
      const eventIds = [await emit("a", "1")];
      await loop().then(loop);
      if (isDeleted) await operator.act("delete", { run: (await operator.runs("consumer"))[0] });
      await requeue(deployment.url, { dagId: "consumer", again: true, eventIds });
      await operator.restart({ mode: "off" });
      await emit("a", "2").then(loop);
      // As the minutes of a real stop would.
      await deployment.db.query("DELETE FROM asset_link_scheduler");
      for (let round = 0; round < 3; round++) await operator.restart({}).then(loop);
      const { consumer } = await runsByDag(deployment);
      expect(consumer.join().match(/\d/g).sort()).toEqual(isDeleted ? ["1", "2"] : ["1", "1", "2"]);
    },
  );

  test("a Dag that was deleted and made again gets the replay that it is then asked for", async () => {
    await schedule("[a]");
    const eventIds = [await emit("a", "1")];
    await loop().then(loop);
    await operator.act("delete_dag", { dag_id: "consumer" });
    await schedule("[a]");
    await requeue(deployment.url, { dagId: "consumer", again: true, eventIds });
    await loop().then(loop);
    expect(await runsByDag(deployment)).toEqual({ consumer: ["1"] });
  });

  test.for([{ later: [] }, { later: ["4"] }])(
    "a Dag that was deleted and made again gets the waiting events that are requeued; later ones: $later",
    async ({ later }) => {
      await schedule("[a]");
      await emit("a", "1").then(loop).then(loop);
      const eventIds = [await emit("a", "2"), await emit("a", "3")];
      await operator.act("delete_dag", { dag_id: "consumer" });
      await schedule("[a]");
      for (const label of later) await emit("a", label);
      const ask = () => requeue(deployment.url, { dagId: "consumer", eventIds });
      expect((await ask()).dags[0].requeued).toEqual(eventIds);
      await ask().then(loop).then(loop);
      expect(await runsByDag(deployment)).toEqual({ consumer: [["2", "3", ...later].join(" ")] });
    },
  );

  test("events are reported if their asset's URI changes during a capped drain", async () => {
    await schedule("[a]", ["max_events_per_run:2"]);
    const [, , ...rest] = [
      await emit("a", "1"),
      await emit("a", "2"),
      await emit("a", "3"),
      await emit("a", "4"),
    ];
    await loop();
    await schedule('[Asset(name="a", uri="test://assets/moved")]');
    await emit("a", "never owed");
    await loop();
    expect(await summarise(deployment)).toEqual([
      `stranded${version < "3.4" ? "" : "?"} ${rest.join()} left_schedule`,
    ]);

    await schedule("[b]");
    await emit("b", "b");
    await loop();
    expect(await summarise(deployment)).toEqual([
      `skipped${version < "3.4" ? "" : "?"} ${rest.join()} left_schedule`,
    ]);
  });

  test("explain names a producer that was skipped or has failed, until its asset has an event", async () => {
    await schedule("[c]");
    const stopped = async () =>
      (await explainDag(deployment.url, "consumer")).possible.find(
        ({ cause }) => cause === "producer_stopped",
      );
    for (const task_state of ["skipped", "failed"]) {
      await operator.act("end_a_manual_run", { dag_id: "producer", task_state });
      expect((await stopped()).explanation).toMatch(
        `"emit" of "producer" produces "c", but ended as ${task_state}`,
      );
    }
    await emit("c", "c");
    await loop();
    expect(await stopped()).toBeUndefined();
  });
}

describeReleases(testRelease, (version) => fullSize || version >= "3.3.2");
