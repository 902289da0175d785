// Every event comes once, and costs no row of ours, whatever the clocks, the ids and the history do.
import { rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { audit, dismiss, fates, requeue } from "../../../src/index.js";
import { addEvents } from "../../support/bulk.js";
import { connect } from "../../support/connection.js";
import { engine, serverUrl } from "../../support/context.js";
import { isChosen, SERVERS } from "../support/combinations.js";
import { dagFile, writeDag } from "../support/dag-files.js";
import { type Deployment, deploy, optionsAsEnvironment } from "../support/deployment.js";
import { type Operator, startOperator } from "../support/operator.js";
import { releases } from "../support/selection.js";
import { clearRunsAndEvents, runsByDag } from "../support/tables.js";

// Each step then does the work between steps too.
const OPTIONS = { recheck_seconds: 0 };

function testRelease(version: string) {
  const hasQueue = version >= "3.4";
  const canRace = engine !== "sqlite" && !hasQueue;
  let deployment: Deployment;
  let operator: Operator;
  const steady = (label: string) => ({ asset: "steady", extra: { label } });
  const emit = (label: string) => operator.emit("steady", { extra: { label } });
  const emitByAlias = (label: string) => operator.emit("aliased", { extra: { label }, aliases: ["alias"] });
  const loop = () => operator.act("end_runs").then(operator.createRuns);
  const runsOf = async (dagId: string) => (await runsByDag(deployment))[dagId];
  const count = async (table: string) =>
    Number(await deployment.db.value(`SELECT COUNT(*) FROM asset_link_${table}`));

  /** As a move to another server does. */
  function setCounter(table: string, last: number) {
    const statements = {
      postgres: `SELECT setval('${table}_id_seq', ${last})`,
      mysql: `ALTER TABLE ${table} AUTO_INCREMENT = ${last + 1}`,
      sqlite: `UPDATE sqlite_sequence SET seq = ${last} WHERE name = '${table}'`,
    };
    return deployment.db.query(statements[engine]);
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/faults.py");
    operator = await startOperator(deployment);
  });
  beforeEach(async () => {
    await clearRunsAndEvents(deployment);
    await operator.act("restore_dags");
    await operator.restart(OPTIONS).then(operator.createRuns);
  });
  afterAll(() => deployment?.remove());

  test("alias events whose ids were used before arrive", async () => {
    const ids = [];
    for (const label of "1234") ids.push(await emitByAlias(label));
    await loop();
    await deployment.db.query(`DELETE FROM asset_event WHERE id > ${ids[1]}`);
    await setCounter("asset_event", ids[1]);
    expect([await emitByAlias("5"), await emitByAlias("6")]).toEqual(ids.slice(2));
    await loop();
    expect(await runsOf("healthy_alias")).toEqual(["1 2", "5 6"]);
  });

  test("with an event from the future as the oldest, deleting the newest repeats nothing and forgets no failure", async () => {
    const future = await operator.emit("left");
    await deployment.db.query(
      `UPDATE asset_event SET timestamp = '2037-01-01 00:00:00.000000' WHERE id = ${future}`,
    );
    for (const label of "345") await emitByAlias(label).then(loop);
    await operator.act("end_runs", { failing: ["healthy_alias"] });
    const newest = await operator.emit("left");
    await loop();
    for (const run of await operator.runs("healthy_alias")) await operator.act("delete", { run });
    await deployment.db.query(`DELETE FROM asset_event WHERE id = ${newest}`);
    await loop();
    await emitByAlias("7").then(loop);
    expect(await runsOf("healthy_alias")).toEqual(["7"]);
    expect((await fates(deployment.url, "healthy_alias", true, false, 10)).failed).toBe(1);
  });

  test.runIf(canRace)(
    "an event that commits just after a link, which took a later one, gets a run",
    async () => {
      await emit("1").then(loop);
      await emit("2");
      const holder = await connect(deployment.url);
      onTestFinished(() => holder.close());
      await holder.begin();
      await holder.query("SELECT * FROM asset_link_mark FOR UPDATE");
      // The producers need a process of their own while the scheduler waits for the mark.
      const producers = await startOperator(deployment);
      const step = loop();
      await setTimeout(400);
      await producers.act("begin_emitting", steady("3"));
      await producers.act("emit_one", steady("4"));
      await holder.query("COMMIT");
      await step;
      await producers.act("finish_emitting");
      await loop().then(loop);
      expect((await runsOf("healthy_direct")).join(" ").split(" ").sort()).toEqual(["1", "2", "3", "4"]);
    },
  );

  test.runIf(canRace)("an event that commits later than the lookback arrives", async () => {
    await operator.restart({ ...OPTIONS, lookback_seconds: 0 });
    await emit("1");
    await operator.act("begin_emitting", steady("2"));
    await emit("3");
    await loop().then(loop).then(loop);
    await operator.act("finish_emitting");
    await loop().then(loop);
    expect([await runsOf("healthy_direct"), await count("gap")]).toEqual([["1 3", "2"], 0]);
  });

  test("with the database's clock 90 s behind Airflow's, the mark moves", async () => {
    await operator.act("restart", {
      environment: optionsAsEnvironment(OPTIONS),
      accident: "clock_90_seconds_ahead",
    });
    for (const label of "123") await emit(label).then(loop);
    expect([await runsOf("healthy_direct"), await count("exception")]).toEqual([["1", "2", "3"], 0]);
  });

  test.runIf(hasQueue)("a long pause is one row", async () => {
    const { db, url } = deployment;
    await emit("before").then(loop);
    await operator.pause("healthy_direct");
    await operator.act("emit_burst", { asset: "steady", extras: Array.from({ length: 200 }, () => ({})) });
    await operator.pause("healthy_direct", false);
    await emit("after").then(loop);
    expect(await runsOf("healthy_direct")).toEqual(["before", "after"]);
    expect([await count("exception"), await db.value("SELECT dag_id FROM asset_link_pause")]).toEqual([
      1,
      "healthy_direct",
    ]);
    expect((await fates(url, "healthy_direct", true, false, 1000)).paused).toBe(200);
  });

  test.runIf(hasQueue)("a broken Dag file loses events for certain, and a pause does not", async () => {
    const { url } = deployment;
    const dagId = "fragile";
    const rewrite = (schedule: string) => {
      writeDag(deployment, dagId, schedule);
      return operator.act("process_dag_files");
    };
    deployment.copyInto("dags", "dags/producer.py");
    onTestFinished(() => rmSync(dagFile(deployment, dagId)));
    const emitAndLoop = async (label: string) => {
      const id = await operator.emit("a", { extra: { label } });
      await loop();
      return id;
    };
    // Airflow deletes a broken Dag's schedule rows only once some file has been deleted.
    writeDag(deployment, "retired", "None");
    await rewrite("[a]");
    rmSync(dagFile(deployment, "retired"));
    await emitAndLoop("before");
    await operator.pause(dagId);
    const paused = await emitAndLoop("paused");
    await operator.pause(dagId, false).then(loop);
    await rewrite("[a");
    const lost = await emitAndLoop("broken");
    await rewrite("[a]");
    await emitAndLoop("after");

    const { findings } = await audit(url, { dagId });
    expect(
      findings
        .map((finding) => [finding.event_ids, finding.certain])
        .sort((a, b) => Number(a[1]) - Number(b[1])),
    ).toEqual([
      [[paused], false],
      [[lost], true],
    ]);
    expect(await fates(url, dagId, true, false, 1000)).toMatchObject({ paused: 1, lost: 1 });
    await requeue(url, { dagId }).then(loop);
    expect(await runsOf(dagId)).toEqual(["before", "after", "broken"]);
  });

  test.runIf(engine !== "sqlite")(
    "after the runs' ids jump by a thousand million, one step checks them all",
    async () => {
      await emit("1").then(loop);
      await setCounter("dag_run", 1e9);
      await emit("2").then(loop).then(loop);
      expect(
        Number(await deployment.db.value("SELECT checked_run_id FROM asset_link_progress")),
      ).toBeGreaterThan(1e9 - 100);
    },
  );

  test("an event arrives while many of an asset that nobody consumes are unswept, and its exception then goes", async () => {
    const after = await emit("1");
    await loop();
    await addEvents(deployment.db, {
      after,
      count: 100_000,
      asset: "(SELECT id FROM asset WHERE name = 'aliased')",
    });
    await setCounter("asset_event", after + 100_000);
    await emit("2").then(loop);
    expect(await runsOf("healthy_direct")).toEqual(["1", "2"]);
    for (let step = 0; step < 12; step++) await loop();
    expect(await count("exception")).toBe(0);
  });

  test("marks and dismissals go with their Dags and events", async () => {
    await emit("1");
    await operator.emit("burst");
    await loop();
    const unwanted = await emit("2");
    await dismiss(deployment.url, { dagId: "healthy_direct", eventIds: [unwanted] });
    await operator.act("end_runs");
    await operator.act("delete_dag", { dag_id: "burst" });
    await deployment.db.query(`DELETE FROM asset_event WHERE id = ${unwanted}`);
    await loop().then(loop);
    expect([await count("mark"), await count("dismissal"), await count("exception")]).toEqual([1, 0, 0]);
  });
}

for (const version of releases) {
  describe.runIf(isChosen(version, { "3.3.2": SERVERS, "3.4.0": "sqlite" }))(`Airflow ${version}`, () =>
    testRelease(version),
  );
}
