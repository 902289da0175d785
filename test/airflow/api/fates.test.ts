// What an operator is told of each event, in cases where the views once disagreed with each other or with the link.
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { audit, dismiss, events, explainDag, fates, requeue } from "../../../src/index.js";
import { serverUrl } from "../../support/context.js";
import { isChosen } from "../support/combinations.js";
import { writeDag } from "../support/dag-files.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { type Operator, startOperator } from "../support/operator.js";
import { releases } from "../support/selection.js";
import { clearRunsAndEvents, runsByDag } from "../support/tables.js";

const dag = { dagId: "consumer" };

function testRelease(version: string) {
  const hasQueue = version >= "3.4";
  let deployment: Deployment;
  let operator: Operator;
  const emit = (asset: string, label: string, more = {}) =>
    operator.emit(asset, { extra: { label }, ...more });
  const burst = (count: number) =>
    operator.act("emit_burst", {
      asset: "a",
      extras: Array.from({ length: count }, (_, label) => ({ label })),
    });
  const end = (failing: string[] = []) => operator.act("end_runs", { failing });
  const loop = () => end().then(operator.createRuns);
  const runs = async () => (await runsByDag(deployment)).consumer ?? [];
  const kinds = async (options = {}) =>
    (await audit(deployment.url, options)).findings.map(({ kind }) => kind);

  async function schedule(assets: string, tags: string[] = []) {
    writeDag(deployment, "consumer", assets, tags);
    await operator.act("process_dag_files");
  }

  async function idsWith(fate: string) {
    const ids = [];
    for await (const { id } of events(deployment.url, dag, { fate } as never)) ids.push(id);
    return ids;
  }

  async function expectWaiting(count: number, catchup = false) {
    const { assets } = await explainDag(deployment.url, "consumer");
    expect({
      explain: assets.reduce((sum, { waiting }) => sum + waiting, 0),
      listing: (await idsWith("waiting")).length,
      gauge: (await fates(deployment.url, "consumer", true, catchup, 10_000)).waiting,
    }).toEqual({ explain: count, listing: count, gauge: count });
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/producer.py");
    Object.assign(deployment.airflow.env, { AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL: "0" });
    operator = await startOperator(deployment);
  });
  beforeEach(async () => {
    await clearRunsAndEvents(deployment);
    await deployment.db.query("DELETE FROM dag_schedule_asset_reference");
    await deployment.db.query("UPDATE dag SET is_paused = FALSE");
    await operator.restart({}).then(operator.createRuns);
  });
  afterAll(() => deployment?.remove());

  test("five events of one time under a cap of 2 leave three waiting", async () => {
    await schedule("[a]", ["max_events_per_run:2"]);
    const first = await emit("a", "1");
    for (const label of "2345")
      await operator.act("emit_behind", { event_id: first, microseconds: 0, asset: "a", extra: { label } });
    await loop();
    await expectWaiting(3);
    await loop().then(loop);
    expect((await runs()).join(" ").split(" ").sort()).toEqual(["1", "2", "3", "4", "5"]);
  });

  test("an alias event that is stamped just behind the mark waits", async () => {
    await schedule("[feed]");
    // Or the late event could be from before the Dag subscribed.
    await setTimeout(100);
    const first = await emit("a", "1", { aliases: ["feed"], producer: "producer" });
    await loop();
    const late = { asset: "a", aliases: ["feed"], producer: "producer", extra: { label: "2" } };
    await operator.act("emit_behind", { event_id: first, microseconds: 100_000, ...late });
    await expectWaiting(1);
    await loop();
    expect(await runs()).toEqual(["1", "2"]);
  });

  test("events that succeeded without the poison stay processed when the old run is cleared and fails again", async () => {
    await schedule("[a]");
    const poison = await emit("a", "poison");
    await burst(1099).then(operator.createRuns);
    await end(["consumer"]);
    expect((await audit(deployment.url)).findings[0].advice).not.toContain("clear");
    expect(await dismiss(deployment.url, { ...dag, match: "POISON" })).toMatchObject({
      in_failed_run: [poison],
    });

    const { dags } = await requeue(deployment.url, { ...dag, again: true, failed: true });
    expect(dags[0].warning).toContain("gets 1099 events");
    await operator.createRuns();
    expect([await kinds(), (await idsWith("running")).length], "while they are run again").toEqual([
      [],
      1099,
    ]);
    await end();
    await operator.act("clear", { run: (await operator.runs("consumer"))[0] });
    await end(["consumer"]);
    expect([await kinds(), (await idsWith("processed")).length]).toEqual([[], 1099]);
  });

  test("a paused Dag's events are counted once, and can be requeued while it is paused", async () => {
    await schedule("[a]");
    await emit("a", "0").then(loop).then(loop);
    await operator.pause("consumer");
    const inPause = [await emit("a", "1"), await emit("a", "2")];
    await expectWaiting(hasQueue ? 0 : 2);
    expect(await fates(deployment.url, "consumer", true, false, 100)).toMatchObject({
      paused: hasQueue ? 2 : 0,
      lost: 0,
      switched_off: true,
    });
    expect((await requeue(deployment.url, { all: true })).dags).toEqual([]);
    expect((await requeue(deployment.url, { ...dag, uncertain: true })).dags[0].requeued).toEqual(inPause);
    await expectWaiting(2);
    await operator.pause("consumer", false).then(loop);
    expect(await runs()).toEqual(["0", "1 2"]);
  });

  test("a large run that has succeeded is not certain, and a clean at the safe cut-off leaves no finding", async () => {
    await schedule("[a]");
    await burst(3).then(loop).then(loop);
    expect(await kinds({ oversized: 2 })).toEqual(["oversized_run"]);
    expect(await kinds({ oversized: 2, certain: true })).toEqual([]);
    const { safe_cutoff } = await audit(deployment.url, { beforeClean: new Date() });
    await operator.act("clean", { before: safe_cutoff, tables: ["asset_event"] });
    expect([await runs(), await kinds()]).toEqual([[""], []]);
  });

  test.runIf(hasQueue)("a dry run counts a run for each event of a Dag that is not batched", async () => {
    await schedule("[a]");
    await burst(120).then(operator.createRuns);
    await end(["consumer"]);
    await operator.restart({}, { AIRFLOW__SCHEDULER__BATCH_ASSET_EVENTS: "False" });
    await schedule("[a]", ["unbatched"]);
    const { dags } = await requeue(deployment.url, { ...dag, again: true, failed: true }, { dryRun: true });
    expect(dags[0]).toMatchObject({ runs: 120, warning: "These events start 120 runs." });
    await operator.restart({}, { AIRFLOW__SCHEDULER__BATCH_ASSET_EVENTS: "True" });
  });

  test.for([
    ["gains an asset", ["a | b"], "a"],
    ["has one asset replaced", ["[b]"], "b"],
    ["is removed and put back", ["None", "[a]"], "a"],
  ] as const)("a schedule that %s brings none of the events from before", async ([, schedules, last]) => {
    await schedule("[a]");
    await emit("a", "1").then(loop).then(loop);
    const [first, then] = schedules.length > 1 ? schedules : [undefined, schedules[0]];
    if (first) await schedule(first).then(() => operator.restart({}).then(operator.createRuns));
    for (const label of "234") await emit(first ? "a" : "b", label);
    await schedule(then);
    await emit(last, "5");
    await expectWaiting(1);
    await loop();
    expect([await runs(), await kinds({ certain: true }), await idsWith("lost")]).toEqual([
      ["1", "5"],
      [],
      [],
    ]);
  });

  test("with catchup those events come, and are counted first", async () => {
    const catchup = ", catchup=True, start_date=datetime(2026, 1, 1)";
    await schedule(`[a]${catchup}`);
    await emit("a", "1").then(loop).then(loop);
    for (const label of "234") await emit("b", label);
    await schedule(`a | b${catchup}`);
    await emit("a", "5");
    await expectWaiting(4, true);
    await loop();
    expect(await runs()).toEqual(["1", "2 3 4 5"]);
  });

  test.for([
    ["[c]", {}, "c"],
    ["[feed]", { aliases: ["feed"] }, "feed"],
  ] as const)(
    "explain says that the producer of %s has succeeded with no event",
    async ([assets, route, name]) => {
      await schedule(assets);
      const silent = async () =>
        (await explainDag(deployment.url, "consumer")).possible.find(
          ({ cause }) => cause === "producer_silent",
        );
      const succeed = () => operator.act("end_a_manual_run", { dag_id: "producer", task_state: "success" });
      await succeed();
      await emit("c", "1", { ...route, producer: "producer" })
        .then(loop)
        .then(loop);
      expect(await silent()).toBeUndefined();
      await succeed();
      expect((await silent()).explanation).toMatch(
        `"emit" of "producer" feeds "${name}", but its last success`,
      );
    },
  );
}

for (const version of releases) {
  const isWanted = isChosen(version, { "3.3.2": "mysql", "3.4.0": "postgres" });
  describe.runIf(isWanted)(`Airflow ${version}`, () => testRelease(version));
}
