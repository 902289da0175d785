// Dag files break, go missing and change. Whatever stock Airflow delivers, the plugin delivers too.
import { rmSync } from "node:fs";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { audit, explainDag } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { isChosen } from "../support/combinations.js";
import { dagFile, writeDag } from "../support/dag-files.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { type Operator, startOperator } from "../support/operator.js";
import { SEED, weighted } from "../support/seeded.js";
import { fullSize, releases } from "../support/selection.js";
import { clearRunsAndEvents, runsByDag } from "../support/tables.js";

const USUAL = { "3.1.8": "sqlite", "3.3.2": "mysql" } as const;
const [DAYS, STEPS] = [fullSize ? 12 : 2, 20];
const SIDES = { stock: { mode: "off" }, ours: {} };
const DAGS = ["first", "second", "third"];
/** Each schedule, and the events that it takes: by asset, or `f` for those that came through the alias. */
const SCHEDULES = {
  "[a]": "a",
  "[b]": "b",
  "a | c": "ac",
  "a & b": "ab",
  "[feed]": "f",
  'Asset.ref(name="c")': "c",
  None: "",
};

const schedule = fc.constantFrom(...Object.keys(SCHEDULES));
const dag = fc.constantFrom(...DAGS);
const step = fc.oneof(
  weighted(9, "emit", { asset: fc.constantFrom("a", "b", "c"), aliased: fc.boolean() }),
  weighted(4, "loop"),
  weighted(2, "settle"),
  weighted(2, "break", { dag }),
  weighted(2, "remove", { dag }),
  weighted(4, "mend"),
  weighted(2, "reschedule", { dag, schedule }),
);
const day = fc.record({
  schedules: fc.tuple(schedule, schedule, schedule),
  steps: fc.array(step, { minLength: STEPS, maxLength: STEPS }),
});

function testRelease(version: string) {
  let deployment: Deployment;
  let operator: Operator;

  const fileOf = (dagId: string) => dagFile(deployment, dagId);
  const write = (dagId: string, scheduled: string) => writeDag(deployment, dagId, scheduled);

  /** Resolves to each Dag's runs, and the events that came while it took them and were its due from then on. */
  async function play(side: keyof typeof SIDES, { schedules, steps }) {
    await clearRunsAndEvents(deployment);
    await operator.restart(SIDES[side]);
    const current = new Map<string, string>(schedules.map((each, index) => [DAGS[index], each]));
    const [absent, due] = [new Set<string>(), new Map(DAGS.map((dagId) => [dagId, new Set<string>()]))];
    const subscribed = new Set<string>();
    let events = 0;
    const mend = () => {
      absent.clear();
      for (const [dagId, scheduled] of current) write(dagId, scheduled);
    };
    const actions = {
      async emit({ asset, aliased = false }) {
        const label = `${++events}`;
        await operator.emit(asset, { extra: { label }, aliases: aliased ? ["feed"] : [] });
        for (const [dagId, scheduled] of current) {
          const takes = SCHEDULES[scheduled].includes(asset) || (aliased && SCHEDULES[scheduled] === "f");
          if (takes) subscribed.add(`${dagId} ${label}`);
          if (takes && !absent.has(dagId)) due.get(dagId).add(label);
        }
      },
      loop: () => operator.createRuns(),
      async settle() {
        for (let pass = 0; pass < 2; pass++) await operator.act("end_runs").then(operator.createRuns);
      },
      break: ({ dag }) => absent.add(dag) && write(dag, "[a"),
      remove: ({ dag }) => absent.add(dag) && rmSync(fileOf(dag), { force: true }),
      mend,
      reschedule({ dag, schedule }) {
        current.set(dag, schedule);
        absent.delete(dag);
        due.get(dag).clear();
        write(dag, schedule);
      },
    };
    const ending = [
      { what: "mend" },
      { what: "settle" },
      ...["a", "b", "c"].map((asset) => ({ what: "emit", asset, aliased: true })),
      { what: "settle" },
    ];
    for (const next of [{ what: "mend" }, ...steps, ...ending]) {
      await actions[next.what](next);
      if (!["break", "remove", "mend", "reschedule"].includes(next.what)) continue;
      await operator.act("process_dag_files");
      const scheduled = await deployment.db.column("SELECT dag_id FROM dag_schedule_asset_reference");
      expect(
        scheduled.filter((dagId) => absent.has(dagId)),
        "Airflow deletes the rows",
      ).toEqual([]);
    }
    return { runs: await runsByDag(deployment), due, subscribed };
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/producer.py");
    Object.assign(deployment.airflow.env, { AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL: "0" });
    operator = await startOperator(deployment);
    // Airflow 3.3 deletes a broken Dag's schedule rows only once some file has been deleted.
    write("retired", "None");
    await operator.act("process_dag_files");
    rmSync(fileOf("retired"));
  });
  afterAll(() => deployment?.remove());

  const [a, b] = ["a", "b"].map((asset) => ({ what: "emit", asset }));
  const loop = { what: "loop" };

  describe.each(["break", "remove"])("when the file is made to %s and is mended", (what) => {
    const outage = [{ what, dag: "first" }, { what: "mend" }];
    const runsAfter = async (side, scheduled, steps) =>
      (await play(side, { schedules: [scheduled, "None", "None"], steps })).runs.first;

    test("events that waited behind a run arrive", async () => {
      const steps = [a, loop, a, a, ...outage];
      expect(await runsAfter("stock", "[a]", steps)).toEqual(["1", "2", "3 4"]);
      expect(await runsAfter("ours", "[a]", steps)).toEqual(["1", "2 3", "4"]);
    });

    test("events that waited for a Dag's first run arrive", async () => {
      expect(await runsAfter("ours", "a & b", [a, a, ...outage, b])).toEqual(["1 2 3", "4 5"]);
    });
  });

  test.each([
    ['Asset.ref(name="a")', "[b]"],
    ['Asset.ref(uri="test://assets/a")', "[b]"],
    ["[feed]", "[b]"],
    ["[a]", 'Asset.ref(name="b")'],
  ])("a Dag that goes from %s to %s gets no more of the first, whose row Airflow keeps", async (from, to) => {
    const emit = (asset: string, label: string) =>
      operator.emit(asset, { extra: { label }, aliases: asset === "a" ? ["feed"] : [] });
    const step = () => operator.act("end_runs").then(operator.createRuns);
    const { db, url } = deployment;
    await clearRunsAndEvents(deployment);
    await operator.restart({});
    for (const dagId of DAGS) rmSync(fileOf(dagId), { force: true });
    // In its own file, as the Dag processor takes them. Parsed with the producer's, Airflow would mend some rows.
    write("moving", from);
    await operator.act("process_dag_file", { name: "moving.py" });
    onTestFinished(async () => {
      rmSync(fileOf("moving"));
      await operator.act("end_runs").then(() => operator.act("delete_dag", { dag_id: "moving" }));
    });
    await emit("a", "1").then(step);
    write("moving", to);
    await operator.act("process_dag_file", { name: "moving.py" });
    const rows = ["", "_alias", "_name", "_uri"].map(
      (kind) => `SELECT dag_id FROM dag_schedule_asset${kind}_reference`,
    );
    expect((await db.column(rows.join(" UNION ALL "))).filter((dagId) => dagId === "moving")).toHaveLength(2);

    await emit("a", "old");
    const newest = await emit("b", "2");
    expect((await explainDag(url, "moving")).assets).toMatchObject([{ name: "b", waiting: 1 }]);
    await step();
    await operator.act("emit_behind", {
      event_id: newest,
      asset: "a",
      aliases: ["feed"],
      extra: { label: "late" },
    });
    await emit("b", "3").then(step);
    await operator.restart({ max_events_per_run: 5 });
    await emit("a", "capped");
    await emit("b", "4").then(step);
    expect((await runsByDag(deployment)).moving).toEqual(["1", "2", "3", "4"]);
    expect((await audit(url, { dagId: "moving", certain: true })).findings).toEqual([]);
  });

  test("a Dag that is deleted, and made again on another asset, gets none of that asset's past", async () => {
    await play("ours", { schedules: ["[a]", "[b]", "None"], steps: [a, loop, b, b] });
    await operator.act("end_runs");
    await operator.act("delete_dag", { dag_id: "first" });
    write("first", "[b]");
    await operator.act("process_dag_files");
    await operator.emit("b", { extra: { label: "new" } });
    await operator.createRuns();
    expect((await runsByDag(deployment)).first).toEqual(["new"]);
  });

  test("on seeded days, we deliver all that stock does, and once", async () => {
    const tally = { byStock: 0, byUs: 0, beforeSubscribing: 0 };
    for (const drawn of fc.sample(day, { seed: SEED, numRuns: DAYS, unbiased: true })) {
      // Before 3.2, stock's scheduler crashes on the queue of a Dag that has lost its schedule.
      const played = version < "3.2" ? JSON.parse(JSON.stringify(drawn).replaceAll("None", "[b]")) : drawn;
      const [stock, ours] = [await play("stock", played), await play("ours", played)];
      for (const dagId of DAGS) {
        const [theirs, mine] = [stock, ours].map(({ runs }) => runs[dagId]?.join(" ").match(/\d+/g) ?? []);
        // The one exception: without catchup, a Dag does not get events from before it subscribed.
        const firstRun = stock.runs[dagId]?.[0].split(" ") ?? [];
        const missed = theirs.filter((label) => !mine.includes(label));
        const lost = missed
          .filter((label) => ours.subscribed.has(`${dagId} ${label}`))
          .filter((label) => !firstRun.includes(label) || ours.due.get(dagId).has(label));
        expect([lost, new Set(mine).size], `${dagId} in ${JSON.stringify(played)}`).toEqual([
          [],
          mine.length,
        ]);
        tally.byStock += theirs.length;
        tally.byUs += mine.length;
        tally.beforeSubscribing += missed.length;
      }
    }
    console.log(`Airflow ${version} on ${engine}, seed ${SEED}: ${JSON.stringify(tally)}`);
    expect(tally.byStock).toBeGreaterThan(DAYS);
  });
}

for (const version of releases) {
  describe.runIf(version < "3.4" && isChosen(version, USUAL))(`Airflow ${version}`, () =>
    testRelease(version),
  );
}
