// What goes wrong stays small, and monitoring hears of it. In a real SchedulerJobRunner, one step at a time.
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { migrate, requeue, status, uninstall } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { installReleased } from "../../support/released.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { releases } from "../support/selection.js";
import { clearRunsAndEvents, pauseAllBut, queueBacklog, runsByDag } from "../support/tables.js";
import { breakRoutine, reinstall, ruleOf, UNCAPPED } from "../support/faults.js";
import { isOfStranding, order, problems, startStepper } from "../support/stepper.js";

const usual = { "3.3.2": "sqlite", "3.4.0": "postgres" } as const;

function testRelease(version: string) {
  const hasQueue = version >= "3.4";
  const byWindow = { rule: "stock" };
  let deployment: Deployment;
  let scheduler: ReturnType<typeof startStepper>;

  /** One event, and the step that follows it. */
  async function stepAfterAnOrder() {
    await scheduler.emit(order("a"));
    return { ...(await scheduler.createRuns()), runs: await runsByDag(deployment) };
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/kinds.py");
    scheduler = startStepper(deployment);
  });
  afterAll(() => deployment?.remove());
  beforeEach(async () => {
    await clearRunsAndEvents(deployment);
    await scheduler.restoreDags();
    await pauseAllBut(deployment, "direct", "daily");
  });

  const served = { daily: [""], direct: ["a"] };

  describe("metrics", () => {
    test("count the links of a step that commits", async () => {
      await scheduler.restart();
      expect(await stepAfterAnOrder()).toMatchObject({
        runs: served,
        metrics: { active: 1, events_linked: 1 },
      });
    });

    test("say in every step which features stand aside, and why", async () => {
      const gaugesAfter = async (...how) => {
        await scheduler.restart(...how);
        const { metrics, aside } = await scheduler.createRuns();
        return { ...metrics, ...aside };
      };
      const all = (cause: number) => ({ linking: cause, callbacks: cause });
      expect(await gaugesAfter({})).toEqual({ active: 1, ...all(0) });
      expect(await gaugesAfter({}, "4.0.0")).toEqual({ active: 0, ...all(1) });
      expect(await gaugesAfter({ mode: "maybe" })).toEqual({ active: 0, ...all(2) });
      expect(await gaugesAfter({ mode: "off" })).toEqual({});
    });

    test("count a failure, and then each step that falls back", async () => {
      onTestFinished(() => reinstall(deployment));
      await breakRoutine(deployment, ruleOf(version));
      await scheduler.restart(UNCAPPED);
      expect((await stepAfterAnOrder()).metrics).toEqual({ active: 0, failures: 1, fallbacks: 1 });
      expect((await scheduler.createRuns()).metrics).toEqual({ active: 0, fallbacks: 1 });
    });

    test.skipIf(hasQueue)("count the runs on which shadow mode differs", async () => {
      await scheduler.restart({ mode: "shadow" });
      await scheduler.emit(order("first"));
      expect((await stepAfterAnOrder()).metrics).toEqual({
        active: 1,
        shadow_differences: 1,
        events_stranded: 1,
      });
    });

    test.skipIf(hasQueue)("and the log say when Airflow has linked what we should have", async () => {
      await scheduler.restartWith("unrecognised_queries");
      expect(await stepAfterAnOrder()).toMatchObject({
        runs: served,
        metrics: { events_linked: 1, fallbacks: 1 },
        log: expect.arrayContaining([expect.stringMatching(/^WARNING Airflow itself linked 1 events/)]),
      });
    });
  });

  test("a gauge says which rule is in force", async () => {
    const rules = [];
    for (const options of [byWindow, {}, { mode: "shadow" }]) {
      await scheduler.restart(options);
      rules.push((await scheduler.createRuns()).rule);
    }
    expect(rules).toEqual(hasQueue ? [2, 2, 2] : [0, 1, 0]);
  });

  describe("a burst", () => {
    async function stepAfterABurst(options: object = byWindow) {
      await scheduler.restart(options);
      await scheduler.emit(order("x"), order("y"));
      const step = await stepAfterAnOrder();
      return { ...step, warnings: step.log.filter(isOfStranding) };
    }

    test.skipIf(hasQueue)("is stranded aloud under the stock rule, once, and the cure works", async () => {
      const { warnings, metrics } = await stepAfterABurst();
      expect(warnings).toEqual([
        expect.stringMatching(/2 events of Dag direct.*requeue --dag direct.*default rule/),
      ]);
      expect(metrics.events_stranded).toBe(2);
      expect((await scheduler.createRuns()).metrics).toEqual({ active: 1 });
      await requeue(deployment.url, { dagId: "direct" });
      expect((await scheduler.createRuns()).metrics).toEqual({ active: 1, events_linked: 2 });
    });

    test.each(hasQueue ? [{}] : [{}, { max_events_per_run: 2 }])(
      "is not stranded with %o",
      async (options) => {
        const { warnings, metrics } = await stepAfterABurst(options);
        expect([warnings, metrics.events_stranded, metrics.active]).toEqual([[], undefined, 1]);
      },
    );

    test.skipIf(hasQueue)("is linked just the same if it cannot be counted", async () => {
      onTestFinished(() => reinstall(deployment));
      await breakRoutine(deployment, "asset_link_stranded");
      const { runs, metrics, log } = await stepAfterABurst();
      expect([runs.direct, metrics]).toEqual([["x"], { active: 1, events_linked: 1, failures: 1 }]);
      expect(problems(log)).toEqual([
        expect.stringMatching(/^ERROR .*out of order.*stranded events are not counted/),
      ]);
    });
  });

  test.each(["traced", "wrapped_first"])("another's wrapper (%s) changes nothing", async (accident) => {
    await scheduler.restartWith(accident);
    await scheduler.emit(order("a"), order("b"), order("c"));
    const { log, loaded } = await scheduler.createRuns();
    expect([(await runsByDag(deployment)).direct, problems(log), loaded.events]).toEqual([["a b c"], [], 0]);
  });

  test("the command line's word for Airflow's rule is that rule", async () => {
    await scheduler.restart({ rule: "Window" });
    const { runs, log } = await stepAfterAnOrder();
    expect(runs).toEqual(served);
    expect(log).toContainEqual(
      expect.stringContaining(`asset_link_${hasQueue ? "queue" : "window"} linked 1 `),
    );
  });

  describe("an exception of the plugin's own", () => {
    const accidents = hasQueue ? ["own_bug"] : ["own_bug", "changed_signature"];

    test.each(accidents)("(%s) leaves the step to Airflow", async (accident) => {
      await scheduler.restartWith(accident);
      const { runs, log, metrics } = await stepAfterAnOrder();
      expect([runs, metrics]).toEqual([served, { active: 0, failures: 1, fallbacks: 1 }]);
      expect(problems(log)).toEqual([expect.stringMatching(/^ERROR The plugin failed: (Key|Type)Error/)]);
    });
  });

  test.each([
    [{ gauge_seconds: "1m" }, "gauge_seconds is '1m', not a whole number"],
    [{ lookback_seconds: 9999999999 }, "from 0 to 2147483647"],
    [{ rule: "unconsumd" }, "not one of unconsumed, stock"],
    [{ max_events_per_run: "1k" }, "max_events_per_run is '1k'"],
    [{ required: "no" }, "required is 'no'"],
  ])("the wrong option %o counts as its default, and affects nothing else", async (options, reason) => {
    const { log } = await scheduler.restart(options);
    expect(problems(log)).toEqual([expect.stringMatching(`^ERROR .*${reason}.*Its default applies`)]);
    await scheduler.emit(order("x"));
    expect(await stepAfterAnOrder()).toMatchObject({
      runs: { direct: ["x a"] },
      metrics: { active: 1 },
      wrongOptions: 1,
    });
  });

  describe.skipIf(hasQueue)("where linking cannot work", () => {
    const damage = (routine: string) =>
      breakRoutine(deployment, routine).then(() => scheduler.restart(UNCAPPED));
    // What Airflow does alone is seen by a scheduler that has tended before.
    beforeEach(() =>
      scheduler
        .restart()
        .then(() => pauseAllBut(deployment, "direct"))
        .then(scheduler.createRuns),
    );

    test.each([
      ["its routine fails", () => damage("asset_link_unconsumed")],
      ["the plugin has a bug", () => scheduler.restartWith("own_bug")],
      ["another plugin bypasses ours", () => scheduler.restartWith("bypassed")],
      ["the release is unknown", () => scheduler.restart({}, "4.0.0")],
      ["the plugin is off", () => scheduler.restart({ mode: "off" })],
    ])("because %s, Airflow links, and afterwards the rest arrives once", async (why, mishap) => {
      await mishap();
      await scheduler.emit(order("a"), order("b"), order("c"));
      await scheduler.createRuns();
      await scheduler.createRuns();
      expect(await runsByDag(deployment)).toEqual({ direct: ["a"] });
      expect((await status(deployment.url)).protection).toMatchObject({ is_protected: false, rule: "stock" });

      if (why === "its routine fails") await migrate(deployment.url);
      await scheduler.restart();
      await scheduler.createRuns();
      expect(await runsByDag(deployment)).toEqual({ direct: ["a", "b c"] });
    });

    test("a run gets all its events even where Airflow has linked it first", async () => {
      await scheduler.restartWith("unrecognised_queries");
      await scheduler.emit(order("a"), order("b"), order("c"));
      expect((await scheduler.createRuns()).metrics).toMatchObject({ events_linked: 3, fallbacks: 1 });
      expect(await runsByDag(deployment)).toEqual({ direct: ["a b c"] });
    });
  });

  test.skipIf(hasQueue)("turning the plugin on, off and on again delivers nothing twice", async () => {
    await pauseAllBut(deployment, "direct");
    const runsAfter = async (mode: string, ...labels: string[]) => {
      await scheduler.restart({ mode });
      await scheduler.emit(...labels.map(order));
      await scheduler.createRuns();
      return (await runsByDag(deployment)).direct;
    };
    await runsAfter("off", "a");
    await runsAfter("off", "b");
    await deployment.db.query(`DELETE FROM task_instance`);
    const first = await deployment.db.value("SELECT MIN(id) FROM dag_run");
    for (const sql of ["dagrun_asset_event WHERE dag_run_id", "dag_run WHERE id"])
      await deployment.db.query(`DELETE FROM ${sql} = ${first}`);
    expect(await runsAfter("on")).toEqual(["b"]);
    expect(await runsAfter("on", "c", "d", "e")).toEqual(["b", "c d e"]);
    expect(await runsAfter("off", "f")).toEqual(["b", "c d e", "f"]);
    expect(await runsAfter("on", "g")).toEqual(["b", "c d e", "f", "g"]);
  });

  test.runIf(hasQueue)("a record that cannot be kept does not stop the linking", async () => {
    onTestFinished(() => reinstall(deployment));
    await breakRoutine(deployment, "asset_link_record");
    await scheduler.restart();
    const { runs, metrics, log } = await stepAfterAnOrder();
    expect([runs, metrics]).toEqual([served, { active: 0, failures: 1, events_linked: 1 }]);
    expect(problems(log)).toEqual([expect.stringContaining("no delivery is recorded")]);
  });

  describe("required", () => {
    test("refuses to start where the plugin would stand aside, and only there", async () => {
      const refusal = (reason) => new RegExp(`SystemExit: Not starting.*${reason}`);
      await expect(scheduler.restart({ required: true }, "4.0.0")).rejects.toThrow(refusal("not a release"));
      await expect(scheduler.restart({ required: true, mode: "no" })).rejects.toThrow(
        refusal("mode is 'no'"),
      );
      await expect(scheduler.restart({ required: true, gauge_seconds: "1m" })).rejects.toThrow(
        refusal("'1m'"),
      );
      await scheduler.restart({ required: true });
      expect((await stepAfterAnOrder()).runs).toEqual(served);

      onTestFinished(() => reinstall(deployment));
      await uninstall(deployment.url);
      await expect(scheduler.restart({ required: "True" })).rejects.toThrow(
        refusal("cannot find asset_link_"),
      );
      await scheduler.restart({ required: true, mode: "off" });
    });
  });

  describe("a release that the plugin has not seen", () => {
    test.each([version.replace(/\d+$/, "99"), "3.9.0", "3.9.0rc1"])(
      "(%s) is taken for the one whose fingerprints it has",
      async (claimed) => {
        expect((await scheduler.restart({}, claimed)).log).toEqual([
          `INFO Attached to Airflow ${claimed} in mode on: linking, callbacks`,
        ]);
        expect(await stepAfterAnOrder()).toMatchObject({ runs: served, metrics: { active: 1 } });
      },
    );

    test.runIf(version === "3.3.2")("is refused if the rule has changed, as it did after 3.3.0", async () => {
      const { log } = await scheduler.restartWith("knowing_only_3_3_0", {}, "3.3.1");
      expect(log[0]).toMatch(
        /^WARNING Standing aside for linking.*_create_dag_runs_asset_triggered is not as in 3.3.0/,
      );
    });
  });

  test("a method that another plugin has put on the runner stays there", async () => {
    await scheduler.restart();
    expect((await scheduler.keepsItsOwnMethod()).result).toBe(true);
  });

  test("on the released routines it works or stands aside, and after the upgrade it works", async () => {
    onTestFinished(() => reinstall(deployment));
    await uninstall(deployment.url);
    await installReleased(deployment.url);
    await scheduler.restart({ recheck_seconds: 0 });
    expect(await stepAfterAnOrder()).toMatchObject({ runs: served, metrics: { active: 0 } });
    await migrate(deployment.url);
    expect(await stepAfterAnOrder()).toMatchObject({
      runs: { direct: ["a", "a"] },
      metrics: { active: 1, events_linked: 1 },
    });
  });

  test.runIf(hasQueue && engine === "postgres").each(["direct", "unbatched"])(
    "a step reads each row of %s's burst a few times, though the queue was analysed while empty",
    async (dagId) => {
      await pauseAllBut(deployment, dagId);
      await deployment.db.query("VACUUM ANALYZE");
      await queueBacklog(deployment, dagId, "orders", 2500);
      await scheduler.restart();
      const { result, loaded } = await scheduler.rowsReadByAStep();
      expect(Object.keys(await runsByDag(deployment))).toEqual([dagId]);
      expect(result / 2500).toBeLessThan(30);
      expect(loaded.queueRows).toBeLessThan(20);
    },
  );
}

for (const version of releases) {
  describe.runIf(isChosen(version, usual))(`Airflow ${version}`, () => testRelease(version));
}
