// Random days on a real scheduler. The audit and requeue are judged by a record that no deletion touches.
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { audit, explainDag, requeue, unlinkedEvents } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { SEED, weighted } from "../support/seeded.js";
import { fullSize } from "../support/selection.js";
import { clearRunsAndEvents } from "../support/tables.js";
import { type Operator, startOperator } from "../support/operator.js";

const [DAYS, STEPS] = [fullSize ? 10 : 2, 20];
const SOURCES = { single: "a", capped: "b", either: "ac", both: "ab", referenced: "c", aliased: "" };
/** By day: the schedulers' rule while it is played, and when its losses are requeued. `stock` has no plugin. */
const RULES = [
  ["window", "unconsumed"],
  ["stock", "stock"],
  ["window", "window"],
  ["unconsumed", "unconsumed"],
  ["stock", "unconsumed"],
];
const DAGS = Object.keys(SOURCES);

const asset = fc.constantFrom("a", "b", "c");
const pick = fc.nat();
const step = fc.oneof(
  weighted(8, "burst", { assets: fc.array(asset, { minLength: 1, maxLength: 4 }), aliased: fc.boolean() }),
  weighted(4, "late", { asset, overtakenBy: fc.subarray(["a", "b", "c"]), beforeCommit: fc.boolean() }),
  weighted(4, "settle"),
  weighted(3, "pause", { pick }),
  weighted(2, "clear", { pick }),
  weighted(1, "reset", { pick }),
  weighted(2, "delete", { pick }),
  weighted(1, "clean", {
    pick,
    tables: fc.constantFrom(["dag_run"], ["dag_run"], ["dag_run", "asset_event"]),
  }),
);

/** Plays one day from an empty history, and adds what it saw to `tally`. */
async function playDay({ db, url, version }: Deployment, operator: Operator, steps, rules, tally) {
  let schedulers;
  async function linkBy(rule: string) {
    schedulers = { rule };
    await operator.restart(rule === "stock" ? { mode: "off" } : schedulers);
  }

  const hasRecord = rules[0] !== "stock";
  const moments: string[] = [];
  const paused = new Set<string>();
  /** Runs that a late commit started. With no record, deleting one while it is its Dag's newest is out of reach. */
  const afterLateCommit = new Set<number>();
  const lateFor = new Set<string>();
  const allRuns = () => db.query("SELECT id, dag_id FROM dag_run ORDER BY id");

  const actions = {
    async burst({ assets, aliased }) {
      for (const name of assets)
        await operator.emit(name, { aliases: aliased ? ["feed"] : [], producer: "producer" });
      await operator.createRuns();
    },
    async late({ asset, overtakenBy, beforeCommit }) {
      // An uncommitted queue row would block the asset's other producers, and on SQLite every writer.
      const holdsLocks = beforeCommit && engine !== "sqlite";
      await operator.act("emit_late", {
        asset,
        stalls_before: holdsLocks ? "commit" : "write",
        overtaken_by: overtakenBy.filter((other) => !holdsLocks || other !== asset),
      });
      for (const dag of DAGS) if (SOURCES[dag].includes(asset)) lateFor.add(dag);
    },
    settle: () => operator.settle(),
    async pause({ pick }) {
      const dag = [...paused][0] ?? DAGS[pick % DAGS.length];
      await operator.pause(dag, !paused.delete(dag) && Boolean(paused.add(dag)));
    },
    async clear({ pick }) {
      const runs = await allRuns();
      if (runs.length > 0) await operator.act("clear", { run: runs[pick % runs.length].id });
    },
    async reset({ pick }) {
      const run = (await operator.runs(DAGS[pick % DAGS.length])).at(-1);
      if (run && hasRecord) await operator.act("set_back_to_queued", { run });
    },
    async delete({ pick }) {
      const runs = await operator.runs(DAGS[pick % DAGS.length]);
      const run = runs.at(-1 - ((pick % 7) % 3));
      const isOutOfReach = !hasRecord && run === runs.at(-1) && afterLateCommit.has(run);
      if (run && !isOutOfReach) await operator.act("delete", { run });
    },
    clean: ({ pick, tables }) => operator.act("clean", { before: moments[pick % moments.length], tables }),
  };

  async function listed() {
    const all = [];
    for (const dag of DAGS)
      for await (const event of unlinkedEvents(url, dag, schedulers)) all.push({ dag, ...event });
    return all;
  }

  async function expectNoFalseCertainty(when: string) {
    const events = await listed();
    // With the record, an event that a run has had is no finding at all.
    const wrong = events.filter(
      ({ dag, id, certain }) => (certain || hasRecord) && operator.timesConsumed(dag, id) > 0,
    );
    expect(wrong, `reported, but consumed, ${when}`).toEqual([]);
    return events;
  }

  await linkBy(rules[0]);
  for (const [index, next] of steps.entries()) {
    moments.push(new Date().toISOString());
    const [before, awaited] = [new Set((await allRuns()).map(({ id }) => id)), new Set(lateFor)];
    await actions[next.what](next);
    for (const { id, dag_id } of await allRuns()) {
      if (!before.has(id) && awaited.delete(dag_id)) {
        afterLateCommit.add(id);
        if (next.what !== "late") lateFor.delete(dag_id);
      }
    }
    if (["clear", "reset", "delete", "clean"].includes(next.what))
      await expectNoFalseCertainty(`after step ${index}`);
  }
  for (const dag of paused) await operator.pause(dag, false);
  await operator.settle();

  // A loss is an event that is still there, that its Dag never got, and that no queue row stands for.
  const reported = await expectNoFalseCertainty("at the end of the day");
  const queue = await db.query("SELECT * FROM asset_dag_run_queue");
  const events = await db.query(
    `SELECT e.id, e.asset_id, name, (SELECT COUNT(*) FROM asset_alias_asset_event WHERE event_id = e.id) AS aliased
     FROM asset_event AS e JOIN asset ON asset.id = e.asset_id`,
  );
  const lost = new Map(DAGS.map((dag) => [dag, [] as number[]]));
  for (const dag of DAGS) {
    for (const { id, asset_id, name, aliased } of events) {
      const isDue = dag === "aliased" ? Number(aliased) > 0 : SOURCES[dag].includes(name);
      if (!isDue || operator.timesConsumed(dag, id) > 0) continue;
      const finding = reported.find((event) => event.dag === dag && event.id === id);
      const isQueued = queue.some(
        (row) => row.target_dag_id === dag && row.asset_id === asset_id && (row.asset_event_id ?? id) === id,
      );
      if (isQueued && !finding) continue;
      expect(finding, `a finding for event ${id} of ${dag}`).toBeDefined();
      lost.get(dag).push(id);
      const row = (tally[hasRecord ? "with the plugin" : "without"] ??= { lost: 0, certain: 0 });
      row.lost++;
      row.certain += Number(finding.certain);
    }
  }
  const { findings } = await audit(url, schedulers);
  const counted = findings.filter(({ kind }) => kind === "stranded" || kind === "skipped");
  expect(counted.reduce((sum, { count }) => sum + count, 0)).toBe(reported.length);
  for (const { kind, dag_id, event_ids } of findings) {
    if (kind === "doubled")
      expect(event_ids.filter((id) => operator.timesConsumed(dag_id, id) < 2)).toEqual([]);
  }

  /** What requeue accepts is consumed once. Returns what it said that it could not deliver. */
  async function deliver(targets) {
    const outcomes = [];
    for (const target of targets) outcomes.push(...(await requeue(url, target, schedulers)).dags);
    await operator.settle();
    // The AND Dag runs only once each of its assets has an event.
    const { blocked_by, assets } = await explainDag(url, "both", schedulers);
    if (blocked_by.includes("waiting_for_assets")) {
      await operator.emit(assets.find(({ queued }) => !queued).name);
      await operator.settle();
    }
    for (const { dag_id, requeued } of outcomes) {
      expect(
        requeued.filter((id) => operator.timesConsumed(dag_id, id) !== 1),
        `not once, for ${dag_id}`,
      ).toEqual([]);
      tally.requeued += requeued.length;
    }
    return outcomes.flatMap(({ dag_id, undeliverable }) =>
      undeliverable.flatMap(({ event_ids }) => event_ids.map((id) => `${dag_id} ${id}`)),
    );
  }

  await linkBy(rules[1]);
  const refused = await deliver([{ all: true }]);
  const left = (await expectNoFalseCertainty("after requeue")).filter(({ certain }) => certain);
  expect(left.map(({ dag, id }) => `${dag} ${id}`).filter((key) => !refused.includes(key))).toEqual([]);
  for (const { kind, dag_id } of (await audit(url, { ...schedulers, certain: true })).findings) {
    if (kind !== "doubled")
      expect(
        left.map(({ dag }) => dag),
        kind,
      ).toContain(dag_id);
  }

  // An operator who knows which of the uncertain ones were lost names them.
  const stillLost = (dag: string) => lost.get(dag).filter((id) => operator.timesConsumed(dag, id) === 0);
  const refusedByName = await deliver(DAGS.map((dagId) => ({ dagId, eventIds: stillLost(dagId) })));
  const remaining = DAGS.flatMap((dag) => stillLost(dag).map((id) => `${dag} ${id}`));
  expect(remaining.filter((key) => !refusedByName.includes(key))).toEqual([]);
  if (version >= "3.4" || schedulers.rule === "unconsumed") expect(remaining).toEqual([]);
}

slowTest(
  "no certain finding is false, every loss is reported, and requeue delivers once",
  {
    usual: { "3.3.2": "postgres", "3.4.0": "sqlite" },
    applies: (version) => ["3.1.8", "3.3.2", "3.4.0"].includes(version),
  },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/days.py");
    onTestFinished(deployment.remove);
    const operator = await startOperator(deployment);
    const days = fc.sample(fc.array(step, { minLength: STEPS, maxLength: STEPS }), {
      seed: SEED,
      numRuns: DAYS,
      unbiased: true,
    });
    const tally = { requeued: 0 };
    for (const [day, steps] of days.entries()) {
      await clearRunsAndEvents(deployment);
      await playDay(
        deployment,
        operator,
        steps,
        RULES[version < "3.4" ? day % RULES.length : 2 - (day % 2)],
        tally,
      );
    }
    console.log(`Airflow ${version} on ${engine}, seed ${SEED}: ${JSON.stringify(tally)}`);
    expect(tally.requeued).toBeGreaterThan(0);
  },
);
