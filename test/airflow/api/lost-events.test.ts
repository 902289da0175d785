// Small cases on real releases, and the advice for each, followed. Every case has Dags of its own.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { audit, explain, explainDag, requeue } from "../../../src/index.js";
import { serverUrl } from "../../support/context.js";
import { summarise } from "../../support/findings.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { isChosen } from "../support/combinations.js";
import { releases } from "../support/selection.js";
import { linkedEvents } from "../support/tables.js";
import { type Operator, startOperator } from "../support/operator.js";

const UNCONSUMED = { rule: "unconsumed" } as const;

describe.for(releases)("Airflow %s", (version) => {
  if (!isChosen(version, { "3.3.2": "sqlite" })) return test.skip("runs at full size");
  const hasWindow = version < "3.4";
  let deployment: Deployment;
  let operator: Operator;
  const findingsFor = (dagId: string) => summarise(deployment, { dagId });
  const blocks = async (dagId: string) => (await explainDag(deployment.url, dagId)).blocked_by;

  async function linksOf(dagId: string) {
    const links = [];
    for (const run of await operator.runs(dagId)) links.push(await linkedEvents(deployment.db, run));
    return links;
  }

  async function runEach(asset: string, count: number) {
    const events: number[] = [];
    while (events.length < count) {
      events.push(await operator.emit(asset));
      await operator.settle();
    }
    return events;
  }

  async function underUnconsumed(work: () => Promise<unknown>, env = {}) {
    await operator.restart(UNCONSUMED, env);
    await work();
    await operator.settle();
    await operator.restart({ mode: "off" });
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/reports.py");
    operator = await startOperator(deployment);
  });
  afterAll(() => deployment?.remove());

  test("runs that db clean removed, around a cleared one, are no certain loss", async () => {
    const early = await runEach("cleaned", 4);
    const before = new Date().toISOString();
    await runEach("cleaned", 1);
    await operator.act("clear", { run: (await operator.runs("cleaned"))[0] });
    await operator.settle();
    await operator.act("clean", { before, tables: ["dag_run"] });
    expect(await findingsFor("cleaned")).toEqual([`skipped? ${early.slice(1).join()}`]);
  });

  test("nor is a middle run that was deleted by hand", async () => {
    const [, second] = await runEach("deleted", 4);
    await operator.act("delete", { run: (await operator.runs("deleted"))[1] });
    expect(await findingsFor("deleted")).toEqual([`skipped? ${second}`]);
  });

  test("clearing a run does not make a pause certain, and naming the event delivers it", async () => {
    const [first] = await runEach("cleared", 1);
    await operator.pause("cleared");
    const missed = await operator.emit("cleared");
    await operator.pause("cleared", false);
    await operator.act("clear", { run: (await operator.runs("cleared"))[0] });
    expect([await findingsFor("cleared"), await blocks("cleared")]).toEqual([
      [`stranded? ${missed}`],
      ["not_queued"],
    ]);

    await requeue(deployment.url, { dagId: "cleared", eventIds: [missed] });
    await operator.settle();
    expect([await linksOf("cleared"), await findingsFor("cleared")]).toEqual([[[first], [missed]], []]);
  });

  test.runIf(hasWindow)(
    "an AND Dag's stranded event stays reported until its own asset is queued",
    async () => {
      const [one, two, three] = [
        await operator.emit("left"),
        await operator.emit("right"),
        await operator.emit("left"),
      ];
      await operator.settle();
      const [four] = await runEach("right", 1);
      expect(await findingsFor("both")).toEqual([`stranded ${three}`]);
      expect(await blocks("both")).toEqual(["waiting_for_assets", "not_queued"]);

      await requeue(deployment.url, { dagId: "both" });
      await operator.settle();
      expect([await linksOf("both"), await findingsFor("both")]).toEqual([
        [
          [one, two],
          [three, four],
        ],
        [],
      ]);
    },
  );

  test("a Dag that never fires is paused, or waits on a twin", async () => {
    await operator.emit("twin");
    await runEach("new", 1);
    expect([await linksOf("new"), await linksOf("twin")]).toEqual([[], []]);
    expect([await blocks("new"), await blocks("twin")]).toEqual([
      ["paused", "not_queued"],
      ["inactive_asset"],
    ]);
  });

  test.runIf(hasWindow)(
    "a late commit is delivered under the unconsumed rule, and its empty run goes too",
    async () => {
      await operator.act("emit_late", { asset: "late", stalls_before: "write", overtaken_by: ["late"] });
      await operator.settle();
      const [[[overtaking]], [, empty]] = [await linksOf("late"), await operator.runs("late")];
      expect(await findingsFor("late")).toEqual([`empty_run ${empty}`, `skipped ${overtaking + 1}`]);

      await underUnconsumed(() => requeue(deployment.url, { dagId: "late" }, UNCONSUMED));
      expect([await linksOf("late"), await findingsFor("late")]).toEqual([
        [[overtaking], [], [overtaking + 1]],
        [],
      ]);
    },
  );

  for (const [dagId, cause, applies] of [
    ["named", "reference_ignored", hasWindow],
    ["aliased", "alias_ignored", version < "3.1"],
  ] as const) {
    test.runIf(applies)(
      `the cause of an empty run is ${cause}, and the unconsumed rule mends it`,
      async () => {
        const event = await operator.emit(dagId, { aliases: dagId === "aliased" ? ["feed"] : [] });
        await operator.settle();
        const [run] = await operator.runs(dagId);
        expect(await findingsFor(dagId)).toEqual([`empty_run ${run} ${cause}`, `skipped ${event} ${cause}`]);
        expect(await explain(deployment.url, run, event)).toMatchObject({ reason: cause, cause });
        expect((await requeue(deployment.url, { dagId })).dags).toMatchObject([
          { undeliverable: [{ reason: cause }] },
        ]);

        await underUnconsumed(() => requeue(deployment.url, { dagId }, UNCONSUMED));
        expect([await linksOf(dagId), await findingsFor(dagId)]).toEqual([[[], [event]], []]);
      },
    );
  }

  test.runIf(version >= "3.3")(
    "a day of 23 hours stays pending, until it has its hour or a run by hand",
    async () => {
      const emitHour = (day: number, hour: number) =>
        operator.emit("hours", { partition_key: `2026-03-0${day}T${String(hour).padStart(2, "0")}:00:00` });
      for (const day of [7, 8, 9]) {
        for (let hour = 0; hour < 24; hour++) if (day === 9 || hour !== 2) await emitHour(day, hour);
      }
      await operator.settle();
      const stuck = async () => (await audit(deployment.url, { dagId: "daily" })).findings;
      expect(await stuck()).toMatchObject(
        ["2026-03-07", "2026-03-08"].map((partition_key) => ({
          kind: "stuck_partition",
          partition_key,
          count: 23,
        })),
      );
      expect(await blocks("daily")).toEqual(["incomplete_partition"]);

      await emitHour(7, 2);
      await operator.act("trigger", { dag_id: "daily", partition_key: "2026-03-08" });
      await operator.settle();
      expect(await stuck()).toEqual([]);

      const keyless = await operator.emit("hours");
      expect(await findingsFor("daily")).toEqual([`skipped ${keyless} no_partition_key`]);
    },
  );

  test.runIf(!hasWindow)("what comes to a draining Dag is no loss", async () => {
    await deployment.db.query("UPDATE dag SET is_draining = TRUE WHERE dag_id = 'late'");
    await operator.emit("late");
    expect([await findingsFor("late"), await blocks("late")]).toEqual([[], ["draining", "not_queued"]]);
  });

  describe.runIf(version >= "3.3")("with teams", () => {
    const MULTI_TEAM = { AIRFLOW__CORE__MULTI_TEAM: "True" };
    const place = (dagId: string, team: string) =>
      deployment.db.query("UPDATE dag SET bundle_name = ? WHERE dag_id = ?", [team, dagId]);

    beforeAll(async () => {
      for (const name of ["ours", "theirs"]) {
        await deployment.db.insert("dag_bundle", [{ name }]);
        await deployment.db.insert("team", [{ name }]);
        await deployment.db.insert("dag_bundle_team", [{ dag_bundle_name: name, team_name: name }]);
      }
      for (const dagId of ["producer", "shared", "shared_by_name"]) await place(dagId, "ours");
      await place("rival", "theirs");
    });

    test("another team's event reaches no Dag through a reference, and is no finding", async () => {
      const events = [];
      const emitBoth = async () => {
        for (const producer of ["rival", "producer"])
          events.push(await operator.emit("shared", { producer }));
      };
      await underUnconsumed(emitBoth, MULTI_TEAM);
      expect(await linksOf("shared_by_name")).toEqual([[events[1]]]);
      // Stock 3.3 gives a Dag on the asset itself both.
      expect(await linksOf("shared")).toEqual([hasWindow ? events : [events[1]]]);
      expect([await findingsFor("shared_by_name"), await findingsFor("shared")]).toEqual([[], []]);
      const [run] = await operator.runs("shared_by_name");
      expect(await explain(deployment.url, run, events[0], hasWindow ? UNCONSUMED : {})).toMatchObject({
        cause: "team",
      });
    });

    test("our reading of the filter is Airflow's, for every mix of its settings", async () => {
      const { db, url } = deployment;
      const lists = (team: string) => [null, "null", "[]", `["${team}"]`];
      const choices = [
        ["dags-folder", "ours"],
        ["dags-folder", "ours", "theirs"],
        lists("theirs"),
        [true, false],
        lists("ours"),
        [true, false],
      ];
      const mixes = choices.reduce(
        (all, choice) => all.flatMap((mix) => choice.map((value) => [...mix, value])),
        [[]],
      );
      const verdicts = new Set();
      for (const mix of mixes) {
        await place("shared", mix[0]);
        await place("rival", mix[1]);
        await db.query(
          "UPDATE dag_schedule_asset_reference SET allow_producer_teams = ?, allow_global_producers = ?",
          mix.slice(2, 4),
        );
        await db.query(
          "UPDATE task_outlet_asset_reference SET allow_consumer_teams = ?, allow_global_consumers = ?",
          mix.slice(4),
        );
        await db.query("DELETE FROM asset_dag_run_queue");
        const event = await operator.emit("shared", { producer: "rival" });
        const isQueued = (await db.column("SELECT target_dag_id FROM asset_dag_run_queue")).includes(
          "shared",
        );
        const { dags } = await requeue(url, { dagId: "shared", eventIds: [event] }, { dryRun: true });
        expect(
          dags[0].undeliverable.map(({ reason }) => reason),
          JSON.stringify(mix),
        ).toEqual(isQueued ? [] : ["team"]);
        verdicts.add(isQueued);
      }
      expect(verdicts.size).toBe(2);
    });
  });
});
