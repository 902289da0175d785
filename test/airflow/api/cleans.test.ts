// Random days in which runs are deleted, `db clean` runs, events are dismissed and Dag files break.
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { audit, dismiss, unlinkedEvents } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { writeDag } from "../support/dag-files.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { SEED, weighted } from "../support/seeded.js";
import { fullSize } from "../support/selection.js";
import { clearRunsAndEvents } from "../support/tables.js";
import { type Operator, startOperator } from "../support/operator.js";

const [DAYS, STEPS] = [fullSize ? 8 : 1, 24];
/** Each Dag's schedule, and the assets whose events it is due. */
const DAGS = {
  first: ["[a]", "a"],
  second: ["a | b, catchup=True, start_date=datetime(2026, 1, 1)", "ab"],
  third: ["a & c", "ac"],
};
const NAMES = Object.keys(DAGS);
const TABLES = [
  null,
  ["dag_run", "task_instance", "log"],
  ["dag_run"],
  ["asset_event"],
  ["dag_run", "asset_event"],
];

const [asset, dag, pick] = [fc.constantFrom("a", "b", "c"), fc.constantFrom(...NAMES), fc.nat()];
const step = fc.oneof(
  weighted(7, "burst", { assets: fc.array(asset, { minLength: 1, maxLength: 3 }), loops: fc.boolean() }),
  weighted(2, "late", { asset, overtakenBy: fc.subarray(["a", "b", "c"]) }),
  weighted(5, "settle"),
  weighted(3, "delete", { dag, pick }),
  weighted(4, "clean", { pick, tables: fc.constantFrom(...TABLES), safely: fc.boolean() }),
  weighted(2, "dismiss", { dag, pick }),
  weighted(1, "pause", { dag }),
  weighted(1, "break", { dag }),
  weighted(2, "mend"),
);

async function playDay(deployment: Deployment, operator: Operator, steps, rule: string, tally) {
  const { db, url, version } = deployment;
  const schedulers = { rule } as never;
  /** As "dag id": what each Dag is due, and what may go astray because the operator was told or said so. */
  const [due, dismissed, mayBeLost] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const [mayRepeat, leftAlone] = [new Set<string>(), [] as string[]];
  const [moments, paused, broken] = [[] as string[], new Set<string>(), new Set<string>()];
  const timesHad = (key: string) => operator.timesConsumed(key.split(" ")[0], Number(key.split(" ")[1]));
  const keysOf = (ids: number[], dagId: string) => ids.map((id) => `${dagId} ${id}`);
  const seen = new Set<number>();

  /** From 3.4, an event is lost with its queue row. */
  async function queued(): Promise<string[]> {
    const rows = version < "3.4" ? [] : await db.query("SELECT * FROM asset_dag_run_queue");
    return rows.map((row) => `${row.target_dag_id} ${row.asset_event_id}`);
  }

  async function noteEvents() {
    for (const { id, name } of await db.query(
      "SELECT e.id, name FROM asset_event e JOIN asset ON asset.id = asset_id",
    )) {
      if (seen.has(id)) continue;
      seen.add(id);
      for (const dagId of NAMES) if (DAGS[dagId][1].includes(name)) due.add(`${dagId} ${id}`);
    }
  }

  const actions = {
    async burst({ assets, loops }) {
      for (const name of assets) await operator.emit(name);
      if (loops) await operator.createRuns();
    },
    late: ({ asset, overtakenBy }) =>
      operator.act("emit_late", { asset, stalls_before: "write", overtaken_by: overtakenBy }),
    settle: () => operator.settle(),
    async delete({ dag, pick }) {
      const runs = await operator.runs(dag);
      // Airflow's own rules repeat a deleted run's events, and no forecast covers that.
      if (runs.length > 0 && rule === "unconsumed")
        await operator.act("delete", { run: runs[pick % runs.length] });
    },
    async clean({ pick, tables, safely }) {
      const asked = moments[moments.length - 1 - (pick % Math.min(moments.length, 8))];
      const { findings, safe_cutoff } = await audit(url, {
        rule: schedulers.rule,
        beforeClean: asked,
      } as never);
      const before: number[] = await db.column("SELECT id FROM asset_event");
      const linksBefore = await db.query(
        "SELECT dag_id, event_id FROM dag_run JOIN dagrun_asset_event ON dag_run_id = id",
      );
      const queuedBefore = await queued();
      await operator.act("clean", { before: safely ? safe_cutoff : asked, tables });
      const left = new Set(await db.column("SELECT id FROM asset_event"));
      const gone = before.filter((id) => !left.has(id));
      const stillQueued = await queued();
      const unqueued = queuedBefore.filter((key) => !stillQueued.includes(key));
      tally[safely ? "safe cleans" : "other cleans"]++;
      tally["events cleaned"] += gone.length;

      for (const dagId of NAMES) {
        const named = (kind: string) =>
          safely ? [] : findings.filter((each) => each.dag_id === dagId && each.kind === kind);
        const destroyed = [...new Set([...keysOf(gone, dagId), ...unqueued])].filter(
          (key) => key.startsWith(dagId) && due.has(key) && !dismissed.has(key) && timesHad(key) === 0,
        );
        const foreseen = named("destroyed_by_clean").reduce((sum, { count }) => sum + count, 0);
        expect(destroyed.length, `destroyed for ${dagId}: ${destroyed.join()}`).toBeLessThanOrEqual(foreseen);
        for (const key of destroyed) mayBeLost.add(key);
        tally.destroyed += destroyed.length;
        if (named("repeated_by_clean").length === 0) continue;
        for (const link of linksBefore) if (link.dag_id === dagId) mayRepeat.add(`${dagId} ${link.event_id}`);
      }
      // A clean of every table takes the rows of Dags that have not been parsed lately.
      if (!tables) await actions.mend();
    },
    async dismiss({ dag, pick }) {
      // Or there would seldom be any to dismiss.
      await actions.burst({ assets: ["a", "a"], loops: false });
      await noteEvents();
      const ids = [...due]
        .filter((key) => key.startsWith(dag) && timesHad(key) === 0)
        .map((key) => Number(key.split(" ")[1]));
      const there = new Set(await db.column("SELECT id FROM asset_event"));
      const eventIds = ids.filter((id) => there.has(id)).slice(pick % 2, 2);
      if (eventIds.length === 0 || broken.has(dag)) return;
      const { event_ids, still_delivered } = await dismiss(url, { dagId: dag, eventIds }, schedulers);
      for (const id of event_ids) dismissed.add(`${dag} ${id}`);
      for (const id of event_ids)
        if (!still_delivered.includes(id) && rule === "unconsumed") leftAlone.push(`${dag} ${id}`);
    },
    pause: ({ dag }) => operator.pause(dag, !paused.delete(dag) && Boolean(paused.add(dag))),
    async break({ dag }) {
      broken.add(dag);
      writeDag(deployment, dag, "[a");
      await operator.act("process_dag_files");
    },
    async mend() {
      for (const dagId of NAMES) writeDag(deployment, dagId, DAGS[dagId][0]);
      broken.clear();
      await operator.act("process_dag_files");
      for (const dagId of NAMES) await operator.pause(dagId, paused.has(dagId));
    },
  };
  const triggerAll = async () => {
    await actions.burst({ assets: ["a", "b", "c"], loops: true });
    await operator.settle();
    await noteEvents();
  };

  await actions.mend();
  await clearRunsAndEvents(deployment);
  await operator.restart({ rule });
  await triggerAll();
  for (const next of steps) {
    moments.push(new Date().toISOString());
    await actions[next.what](next);
    await noteEvents();
  }
  paused.clear();
  await actions.mend();
  await triggerAll();

  const reported = new Set<string>();
  for (const dagId of NAMES)
    for await (const { id } of unlinkedEvents(url, dagId, schedulers)) reported.add(`${dagId} ${id}`);
  const repeated = [...due].filter((key) => timesHad(key) > 1);
  const missing = [...due].filter((key) => timesHad(key) === 0 && !dismissed.has(key) && !mayBeLost.has(key));
  expect(leftAlone.filter(timesHad), "dismissed, yet delivered").toEqual([]);
  if (rule === "unconsumed") expect({ repeated, missing }).toEqual({ repeated: [], missing: [] });
  // Before 3.4, Airflow's window repeats and loses events with no clean at all.
  if (version >= "3.4")
    expect(
      repeated.filter((key) => !mayRepeat.has(key)),
      "repeated, and not foreseen",
    ).toEqual([]);
  if (version >= "3.4")
    expect(
      missing.filter((key) => !reported.has(key)),
      "lost, and not reported",
    ).toEqual([]);
  tally.due += due.size;
  tally.dismissed += dismissed.size;
  tally.repeated += repeated.length;
}

slowTest(
  "whatever is deleted or cleaned, no event comes twice or goes missing unless it was dismissed or foreseen",
  { usual: { "3.3.2": "postgres" } },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/producer.py");
    onTestFinished(deployment.remove);
    const operator = await startOperator(deployment);
    const days = fc.sample(fc.array(step, { minLength: STEPS, maxLength: STEPS }), {
      seed: SEED,
      numRuns: DAYS,
      unbiased: true,
    });
    const tally = {
      due: 0,
      dismissed: 0,
      "safe cleans": 0,
      "other cleans": 0,
      "events cleaned": 0,
      destroyed: 0,
      repeated: 0,
    };
    for (const steps of days)
      await playDay(deployment, operator, steps, version < "3.4" ? "unconsumed" : "window", tally);
    console.log(`Airflow ${version} on ${engine}, seed ${SEED}: ${JSON.stringify(tally)}`);
    expect(tally["events cleaned"]).toBeGreaterThan(0);
  },
);
