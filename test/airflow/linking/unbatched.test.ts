// Airflow 3.4's default, a run for each event, behind a queue long enough for the plugin to take part.
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { secondsIn } from "../../support/bulk.js";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { fullSize } from "../support/selection.js";
import { addRun, clearRunsAndEvents, pauseAllBut, queueBacklog, queueLength } from "../support/tables.js";
import { problems, startStepper } from "../support/stepper.js";
import { startLoopingScheduler } from "../support/traffic.js";

const DAGS = ["one", "one_catchup", "any", "any_catchup"];
const hasQueue = (version: string) => version >= "3.4";

const states = fc.record({
  dags: fc.subarray(DAGS, { minLength: 1 }),
  maxActiveRuns: fc.constantFrom(1, 4, 16),
  // Ids and timestamps disagree, and timestamps tie. A mostly empty `queued` would be too short.
  events: fc.array(
    fc.record({
      asset: fc.nat(2),
      at: fc.nat(25),
      aliased: fc.boolean(),
      queued: fc.constantFrom(true, true, true, true, false),
      consumed: fc.constantFrom(false, false, false, false, true),
    }),
    { minLength: 30, maxLength: 45 },
  ),
  leavesBacklog: fc.boolean(),
});

async function load(deployment: Deployment, { dags, maxActiveRuns, events, leavesBacklog }) {
  const { db } = deployment;
  await clearRunsAndEvents(deployment);
  await pauseAllBut(deployment, ...dags);
  await db.query(`UPDATE dag SET max_active_runs = ${maxActiveRuns}, exceeds_max_non_backfill = FALSE`);
  const assets = await db.column("SELECT id FROM asset ORDER BY name");
  const rows = events.map(
    ({ asset, at }, index) => `(${index + 1}, ${assets[asset]}, '{}', ${secondsIn(engine, at)})`,
  );
  await db.query(`INSERT INTO asset_event (id, asset_id, extra, timestamp) VALUES ${rows.join()}`);
  const those = (wanted) =>
    `FROM asset_event AS e WHERE e.id IN (0${events.map((event, index) => (wanted(event) ? `, ${index + 1}` : "")).join("")})`;
  await db.query(
    `INSERT INTO asset_alias_asset_event (alias_id, event_id) SELECT (SELECT id FROM asset_alias), id ${those((event) => event.aliased)}`,
  );
  for (const dag of dags) {
    const run = await addRun(db, dag, 0);
    await db.query(
      `INSERT INTO dagrun_asset_event (dag_run_id, event_id) SELECT ${run}, id ${those((event) => event.consumed)}`,
    );
    await db.query(
      `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at, asset_event_id)
       SELECT '${dag}', asset_id, timestamp, id ${those((event) => event.queued || !leavesBacklog)}`,
    );
  }
  await db.query("UPDATE dag_run SET state = 'success'");
}

async function runsAndQueue({ db }: Deployment) {
  return {
    runs: await db.query(
      `SELECT run.dag_id, run.run_after, link.event_id FROM dag_run AS run
       JOIN dagrun_asset_event AS link ON link.dag_run_id = run.id
       WHERE run.triggered_by IS NOT NULL ORDER BY run.dag_id, run.id`,
    ),
    queue: await db.query("SELECT target_dag_id, asset_event_id FROM asset_dag_run_queue ORDER BY 1, 2"),
  };
}

slowTest(
  "in seeded states, each step leaves stock's runs, order and queue",
  { usual: { "3.4.0": "sqlite" }, applies: hasQueue },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/unbatched.py");
    onTestFinished(deployment.remove);
    const scheduler = startStepper(deployment);
    const totals = { off: { runs: 0, queueRows: 0 }, on: { runs: 0, queueRows: 0 } };
    const play = async (state, mode: string) => {
      await load(deployment, state);
      await scheduler.restart({ mode });
      const steps = [];
      for (const finish of [false, true, false]) {
        const { log, loaded } = await scheduler.createRuns();
        expect(problems(log)).toEqual([]);
        totals[mode].queueRows += loaded.queueRows;
        steps.push(await runsAndQueue(deployment));
        if (finish) await deployment.db.query("UPDATE dag_run SET state = 'success'");
      }
      totals[mode].runs += steps[2].runs.length;
      return steps;
    };
    const drawn = fc.sample(states, { seed: 20261225, numRuns: fullSize ? 40 : 12, unbiased: true });
    for (const state of drawn)
      expect(await play(state, "on"), JSON.stringify(state)).toEqual(await play(state, "off"));
    expect(totals.on.runs).toBeGreaterThan(5 * drawn.length);
    expect(totals.on.queueRows).toBeLessThan(totals.off.queueRows / 2);
  },
);

slowTest(
  "two schedulers give each queued event one run, oldest first",
  { applies: (version) => hasQueue(version) && engine !== "sqlite" },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/unbatched.py");
    onTestFinished(deployment.remove);
    const { db } = deployment;
    const schedulers = await Promise.all(
      [1, 2].map(() => startLoopingScheduler(deployment, { plugin: true })),
    );
    await queueBacklog(deployment, "one", "asset_0", 400);
    await schedulers[0].until("an empty queue", async () => (await queueLength(deployment)) === 0, 600);

    const { runs } = await runsAndQueue(deployment);
    expect(runs.map((run) => run.event_id)).toEqual(Array.from({ length: 400 }, (_, index) => index + 1));
    expect(
      await db.query("SELECT COUNT(*) AS runs, COUNT(DISTINCT creating_job_id) AS jobs FROM dag_run"),
    ).toEqual([{ runs: 400, jobs: 2 }]);
    expect(schedulers.map((scheduler) => scheduler.log()).join()).not.toMatch(
      /asset_link\w* failed|plugin failed/,
    );
  },
);
