// With no option set, every event reaches each Dag once. Each seeded day is played on stock Airflow too.
import { rmSync } from "node:fs";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { audit, dismiss, migrate, requeue } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { describeReleases } from "../support/combinations.js";
import { dagFile, writeDag } from "../support/dag-files.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { type Operator, startOperator } from "../support/operator.js";
import { SEED, weighted } from "../support/seeded.js";
import { fullSize } from "../support/selection.js";
import { clearRunsAndEvents, labelOf, runsByDag } from "../support/tables.js";
import { breakRoutine } from "../support/faults.js";

const [DAYS, STEPS] = [fullSize ? 3 : 1, 40];
/** `takes` names assets, or `f` for whatever came through the alias. */
const DAGS = {
  single: { schedule: "[a]", takes: "a" },
  capped: { schedule: "a | c", takes: "ac", tags: ["max_events_per_run:2"] },
  both: { schedule: "a & b", takes: "ab" },
  aliased: { schedule: "[feed]", takes: "f" },
  referenced: { schedule: 'Asset.ref(name="c")', takes: "c" },
};

const asset = fc.constantFrom("a", "b", "c");
const dag = fc.constantFrom(...Object.keys(DAGS));
const ORDINARY = [
  weighted(9, "burst", { asset, size: fc.integer({ min: 1, max: 5 }), aliased: fc.boolean() }),
  weighted(5, "late", { asset, overtakenBy: fc.subarray(["a", "b", "c"]), beforeCommit: fc.boolean() }),
  weighted(8, "loop"),
  weighted(2, "pause", { dag }),
  weighted(1, "break", { dag }),
  weighted(1, "mend"),
  weighted(2, "deleteRun", { dag }),
  weighted(1, "deleteDag", { dag }),
  weighted(1, "clean"),
  weighted(3, "failRuns", { dag }),
  weighted(3, "replay", { dag, failed: fc.boolean() }),
  weighted(3, "dismiss", { dag }),
];
const FAULTS = [
  weighted(2, "fail", { routine: fc.constantFrom("unconsumed", "tend", "capped") }),
  weighted(2, "turnOff"),
  weighted(8, "recover"),
  weighted(1, "crash"),
];

function testRelease(version: string) {
  let deployment: Deployment;
  let operator: Operator;
  const write = (dagId: string) => writeDag(deployment, dagId, DAGS[dagId].schedule, DAGS[dagId].tags);

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/producer.py");
    Object.assign(deployment.airflow.env, { AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL: "0" });
    operator = await startOperator(deployment);
    // Airflow 3.3 deletes a broken Dag's schedule rows only once some file has been deleted.
    writeDag(deployment, "retired", "None");
    for (const dagId in DAGS) write(dagId);
    await operator.act("process_dag_files");
    rmSync(dagFile(deployment, "retired"));
  });
  afterAll(() => deployment?.remove());

  /** A delivery is named as "single 4", by its Dag and the event's label. */
  async function play(steps, isOurs: boolean) {
    const { db, url } = deployment;
    const [paused, broken, seenRuns] = [new Set<string>(), new Set<string>(), new Set<string>()];
    const [due, mayWait, had, withDeletedDag] = [1, 2, 3, 4].map(() => new Set<string>());
    const [askedAgain, dismissed, failed] = [1, 2, 3].map(() => new Set<string>());
    const counts = { replays: 0, repeats: 0, emptyRuns: 0, ourRepeats: 0, ourEmptyRuns: 0, runsInFaults: 0 };
    const all = [];
    let [labels, state] = [0, "healthy"];
    // A scheduler that starts tends at once, which spares the wait for its next round.
    const restart = () => operator.restart(isOurs && state !== "off" ? {} : { mode: "off" });

    function label(name: string, aliased = false) {
      labels++;
      for (const [dagId, { takes }] of Object.entries(DAGS)) {
        if (!takes.includes(name) && !(aliased && takes === "f")) continue;
        all.push(`${dagId} ${labels}`);
        if (!broken.has(dagId)) due.add(all.at(-1));
        if (paused.has(dagId) || dagId === "both") mayWait.add(all.at(-1));
      }
      return { label: labels };
    }

    async function noteNewRuns() {
      const rows = await db.query(`SELECT dag_id, run_id, extra FROM dag_run AS run
        LEFT JOIN dagrun_asset_event ON dag_run_id = run.id LEFT JOIN asset_event AS e ON e.id = event_id`);
      const fresh = rows.filter(({ run_id }) => !seenRuns.has(run_id));
      for (const { dag_id, run_id, extra } of fresh) {
        const delivery = extra && `${dag_id} ${labelOf(extra)}`;
        const isReplay = askedAgain.delete(delivery);
        const [isRepeat, isOurDoing] = [had.has(delivery) && !isReplay, isOurs && state === "healthy"];
        counts.replays += Number(isReplay);
        failed.delete(delivery);
        if (isOurDoing) expect(dismissed).not.toContain(delivery);
        counts.repeats += Number(isRepeat);
        counts.emptyRuns += Number(!extra);
        counts.ourRepeats += Number(isRepeat && isOurDoing);
        counts.ourEmptyRuns += Number(!extra && isOurDoing);
        counts.runsInFaults += Number(state !== "healthy" && !seenRuns.has(run_id));
        if (extra) had.add(delivery);
        seenRuns.add(run_id);
      }
      return fresh.length;
    }

    const deliveriesOf = async (dag: string, ids: number[]) =>
      (await db.query(`SELECT extra FROM asset_event WHERE id IN (${[0, ...ids].join()})`)).map(
        ({ extra }) => `${dag} ${labelOf(extra)}`,
      );

    const actions = {
      async failRuns({ dag }) {
        await actions.loop();
        await noteNewRuns();
        const unfinished =
          "SELECT event_id FROM dagrun_asset_event JOIN dag_run ON id = dag_run_id WHERE dag_id = ? AND state = 'queued'";
        for (const each of await deliveriesOf(dag, await db.column(unfinished, [dag]))) failed.add(each);
        await operator.act("end_runs", { failing: [dag] });
        await actions.loop();
      },
      async replay({ dag, failed }) {
        if (!isOurs || state !== "healthy") return;
        const { dags } = await requeue(url, {
          dagId: dag,
          again: true,
          ...(failed ? { failed } : { since: "1d" }),
        });
        for (const each of await deliveriesOf(dag, dags[0]?.requeued ?? []))
          if (had.has(each)) askedAgain.add(each);
      },
      async dismiss({ dag }) {
        await actions.burst({ asset: DAGS[dag].takes[0].replace("f", "b"), size: 2, aliased: true });
        const delivery = `${dag} ${labels}`;
        if (!isOurs || state !== "healthy" || !due.delete(delivery)) return;
        await dismiss(url, { dagId: dag, eventIds: [await db.value("SELECT MAX(id) FROM asset_event")] });
        dismissed.add(delivery);
      },
      burst: ({ asset, size, aliased }) =>
        operator.act("emit_burst", {
          asset,
          aliases: aliased ? ["feed"] : [],
          extras: Array.from({ length: size }, () => label(asset, aliased)),
        }),
      async late({ asset, overtakenBy, beforeCommit }) {
        // An uncommitted queue row would block other producers, and on SQLite every writer. On MySQL it can block the step.
        const holdsLocks = beforeCommit && engine === "postgres" && version < "3.3";
        const others = holdsLocks ? [] : overtakenBy;
        await operator.act("emit_late", {
          asset,
          stalls_before: holdsLocks ? "commit" : "write",
          overtaken_by: others,
          extras: [asset, ...others].map((name) => label(name)),
        });
      },
      loop: () => operator.act("end_runs").then(restart).then(operator.createRuns),
      pause: ({ dag }) => operator.pause(dag, !paused.delete(dag) && Boolean(paused.add(dag))),
      async break({ dag }) {
        writeDag(deployment, dag, "[a");
        broken.add(dag);
        await operator.act("process_dag_files");
      },
      async mend() {
        for (const dagId of broken) write(dagId);
        broken.clear();
        await operator.act("process_dag_files");
      },
      // Nothing can know what a run had that Airflow made alone, if it is deleted before the plugin is back.
      async deleteRun({ dag }) {
        const run = (await operator.runs(dag)).at(-1);
        if (run && state === "healthy") await operator.act("delete", { run });
      },
      async deleteDag({ dag }) {
        await operator.act("end_runs");
        await operator.act("delete_dag", { dag_id: dag });
        for (const each of all) if (each.startsWith(`${dag} `)) withDeletedDag.add(each);
        for (const set of [askedAgain, failed]) for (const each of withDeletedDag) set.delete(each);
        paused.delete(dag);
        broken.add(dag);
        await actions.mend();
      },
      async clean() {
        if (!isOurs || state !== "healthy") return;
        const { safe_cutoff } = await audit(url, { beforeClean: new Date() });
        await operator.act("clean", { before: safe_cutoff, tables: ["dag_run", "asset_event"] });
      },
      async fail({ routine }) {
        if (isOurs) await breakRoutine(deployment, `asset_link_${routine}`);
        if (state === "healthy") state = "failing";
      },
      turnOff: () => ((state = "off"), restart()),
      async recover() {
        await migrate(url);
        state = "healthy";
        await actions.loop();
      },
      crash: () => operator.act("create_runs_and_crash"),
    };

    async function settle() {
      for (let quiet = 0; quiet < 2; ) quiet = (await actions.loop().then(noteNewRuns)) ? 0 : quiet + 1;
      return [...due].filter((each) => !had.has(each) && !withDeletedDag.has(each));
    }

    await clearRunsAndEvents(deployment);
    await actions.loop();
    for (const next of [...steps, { what: "mend" }, { what: "recover" }]) {
      await actions[next.what](next);
      await noteNewRuns();
    }
    for (const dagId of paused) await actions.pause({ dag: dagId });
    const stranded = (await settle()).filter((each) => !mayWait.has(each));
    for (const name of "abc") await actions.burst({ asset: name, size: 1, aliased: true });
    const lost = await settle();
    const { findings } = await audit(url, { kinds: ["failed_run"] });
    const unreported = failed.size - findings.reduce((sum, { count }) => sum + count, 0);
    return {
      due,
      had,
      withDeletedDag,
      dismissed,
      stranded,
      lost,
      unreported,
      neverReplayed: [...askedAgain],
      ...counts,
    };
  }

  test.each([
    { what: "ordinary days", kinds: ORDINARY },
    { what: "days with faults", kinds: [...ORDINARY, ...FAULTS] },
  ])("on $what", async ({ what, kinds }) => {
    const days = fc.array(fc.oneof(...kinds), { minLength: STEPS, maxLength: STEPS });
    const tally = { ours: {}, stock: {} };
    for (const steps of fc.sample(days, { seed: SEED, numRuns: DAYS, unbiased: true })) {
      const ours = await play(steps, true);
      const unusual = await deployment.db.query(
        "SELECT * FROM asset_link_exception WHERE state NOT IN ('doubled', 'replayed', 'dismissed')",
      );
      const stock = await play(steps, false);
      const onlyByStock = [...stock.had].filter(
        (each) => !ours.had.has(each) && !ours.withDeletedDag.has(each) && !ours.dismissed.has(each),
      );
      expect({ ...ours, unusual, onlyByStock }, JSON.stringify(steps)).toMatchObject({
        stranded: [],
        lost: [],
        ourRepeats: 0,
        ourEmptyRuns: 0,
        onlyByStock: [],
        neverReplayed: [],
        unreported: 0,
        unusual: [],
      });
      for (const [
        side,
        { due, dismissed, replays, stranded, lost, repeats, emptyRuns, runsInFaults },
      ] of Object.entries({
        ours,
        stock,
      })) {
        const day = {
          due: due.size,
          dismissed: dismissed.size,
          replays,
          stranded: stranded.length,
          lost: lost.length,
          repeats,
          emptyRuns,
          runsInFaults,
        };
        for (const name in day) tally[side][name] = (tally[side][name] ?? 0) + day[name];
      }
    }
    console.log(`Airflow ${version} on ${engine}, ${what}, seed ${SEED}: ${JSON.stringify(tally)}`);
    expect(tally.stock["lost"]).toBeGreaterThan(0);
  });

  describe("a producer that races with the step", () => {
    const emitted = (asset: string, label: string) => ({ asset, extra: { label } });
    async function runsAfter(dagId: string, race: () => Promise<unknown>) {
      await clearRunsAndEvents(deployment);
      await operator.restart({});
      await operator.act("emit_one", emitted("a", "1"));
      await race();
      for (let loop = 0; loop < 2; loop++)
        await operator
          .act("end_runs")
          .then(() => operator.restart({}))
          .then(operator.createRuns);
      return (await runsByDag(deployment))[dagId];
    }

    test.skipIf(engine === "sqlite")(
      "and finds a queue row that the step takes, gets a run of its own",
      async () => {
        const race = { asset: "a", stalls_before: "commit", overtaken_by: [], extras: [{ label: "2" }] };
        const runs = await runsAfter("single", () => operator.act("emit_late", race));
        // Where a producer locks the row, the step passes the Dag over.
        expect([["1", "2"], ["1 2"]]).toContainEqual(runs);
      },
    );

    // Elsewhere the producer waits for the step's commit.
    test.runIf(engine === "mysql" && version < "3.2")(
      "and commits after the link, gets a run of its own",
      async () => {
        const race = { moment: "commit", ...emitted("a", "2") };
        expect(await runsAfter("single", () => operator.act("create_runs_beside_a_producer", race))).toEqual([
          "1",
          "2",
        ]);
      },
    );

    test.runIf(engine === "postgres")("and commits before the link, leaves no empty run", async () => {
      const race = { moment: "link", ...emitted("c", "2") };
      expect(await runsAfter("capped", () => operator.act("create_runs_beside_a_producer", race))).toEqual([
        "1 2",
      ]);
    });
  });
}

describeReleases(testRelease, (version) => version < "3.4");
