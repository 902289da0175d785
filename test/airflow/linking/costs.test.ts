// What a real scheduler's step reads does not follow other Dags' runs and links.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { addEvents, series } from "../../support/bulk.js";
import { engine, serverUrl } from "../../support/context.js";
import { gatherStatistics } from "../../support/history.js";
import { isChosen, SERVERS } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { order, startStepper } from "../support/stepper.js";
import { releases } from "../support/selection.js";
import { clearRunsAndEvents, pauseAllBut } from "../support/tables.js";

const [CONSUMERS, DAGS_IN_A_STEP] = [100, 10];

function testRelease(version: string) {
  let deployment: Deployment;
  let scheduler: ReturnType<typeof startStepper>;

  async function serveEveryConsumer() {
    for (let step = 0; step < CONSUMERS / DAGS_IN_A_STEP; step++) await scheduler.createRuns();
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/hundred.py");
    scheduler = startStepper(deployment);
  });
  beforeEach(async () => {
    await clearRunsAndEvents(deployment);
    await scheduler.restoreDags();
    await scheduler.restart();
    await scheduler.emit(order("with"));
    await serveEveryConsumer();
  });
  afterAll(() => deployment?.remove());

  test("when the plugin is back, and all consumers have had events without it", async () => {
    const [{ db }, events] = [deployment, 200];
    await scheduler.restart({ mode: "off" });
    await scheduler.emit(order("without"));
    const after = Number(await db.value("SELECT MAX(id) FROM asset_event"));
    const copied = (column: string) =>
      `(SELECT ${column} FROM (SELECT * FROM asset_event WHERE id = ${after}) AS first)`;
    await addEvents(db, { after, count: events, asset: copied("asset_id"), at: () => copied("timestamp") });
    if (engine === "postgres")
      await db.query("SELECT setval('asset_event_id_seq', MAX(id)) FROM asset_event");
    await serveEveryConsumer();
    expect(Number(await db.value("SELECT COUNT(*) FROM dagrun_asset_event"))).toBe(CONSUMERS * (events + 2));
    await gatherStatistics(db);
    await scheduler.restart();

    const behind = `SELECT COUNT(*) FROM asset_link_mark WHERE event_at < ${copied("timestamp")}`;
    const rowsByStep = [];
    while (Number(await db.value(behind)) > 0) rowsByStep.push((await scheduler.rowsReadByAStep()).result);
    expect(rowsByStep.length).toBeGreaterThan(0);
    // Catching up with all of them at once reads seven rows or more for each link.
    expect(Math.max(...rowsByStep)).toBeLessThan(3 * CONSUMERS * events);
  });

  test("when a Dag has a new version, after other Dags have made many runs", async () => {
    const [{ db }, runs] = [deployment, 20_000];
    await db.query(
      `INSERT INTO dag_run (dag_id, run_id, run_type, state, run_after, queued_at, log_template_id)
       SELECT 'other', n, 'manual', 'success', run_after, queued_at, log_template_id
       FROM (SELECT * FROM dag_run ORDER BY id DESC LIMIT 1) AS newest CROSS JOIN ${series(engine, runs)}`,
    );
    // A scheduler looks at each new run once, between its steps. It would have done so as these were made.
    const unchecked = "SELECT (SELECT MAX(id) FROM dag_run) - checked_run_id FROM asset_link_progress";
    await scheduler.restart();
    while (Number(await db.value(unchecked)) > 100) await scheduler.createRuns();
    await db.query("UPDATE dag_version SET created_at = CURRENT_TIMESTAMP(6)");
    await pauseAllBut(deployment, "consumer_99");
    await gatherStatistics(db);
    await scheduler.emit(order("news"));
    const { result: rows, metrics } = await scheduler.rowsReadByAStep();
    expect(metrics.events_linked).toBe(1);
    expect(rows).toBeLessThan(runs / 4);
  });
}

for (const version of releases) {
  // Stock 3.4 keeps its own account of what is owed, and SQLite does not count rows.
  const applies = version < "3.4" && engine !== "sqlite";
  describe.runIf(applies && isChosen(version, { "3.3.2": SERVERS }))(`Airflow ${version}`, () =>
    testRelease(version),
  );
}
