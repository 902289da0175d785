// The plugin inside each release's real SchedulerJobRunner, one step at a time.
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { migrate, uninstall } from "../../../src/index.js";
import { secondsIn } from "../../support/bulk.js";
import { connect } from "../../support/connection.js";
import { engine, serverUrl } from "../../support/context.js";
import { describeReleases } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { clearRunsAndEvents, outcome, pauseAllBut, runsByDag } from "../support/tables.js";
import { breakRoutine, reinstall, ruleOf, UNCAPPED } from "../support/faults.js";
import { hour, order, problems, refund, startStepper } from "../support/stepper.js";

describeReleases((version) => {
  const hasPartitions = version >= "3.2";
  const hasQueue = version >= "3.4";
  const rule = ruleOf(version);
  let deployment: Deployment;
  let scheduler: ReturnType<typeof startStepper>;
  let stock: Awaited<ReturnType<typeof playStory>>;
  /** What stock Airflow does, but for the one deliberate difference: 3.0 forgets events of aliases. */
  let expected: typeof stock.outcome;

  async function reset() {
    await clearRunsAndEvents(deployment);
    await scheduler.restoreDags();
  }

  /** An event from before any Dag subscribed, so that nothing queued it. */
  function addOldOrder() {
    return deployment.db.query(
      `INSERT INTO asset_event (asset_id, extra, timestamp)
       SELECT id, '{"label": "old"}', ${secondsIn(engine, -86400 * 365)} FROM asset WHERE name = 'orders'`,
    );
  }

  async function playStory(options = {}, claimedVersion?: string) {
    await reset();
    return playLoops(options, claimedVersion);
  }

  /** Two scheduler loops, with news for every kind of Dag. */
  async function playLoops(options: object, claimedVersion?: string) {
    const started = await scheduler.restart(options, claimedVersion);
    await addOldOrder();
    const hours = hasPartitions ? [hour("h1", "one"), hour("h2", "two"), hour("h3", "one")] : [];
    await scheduler.emit(order("a"), order("b"), order("c"), refund("r"), ...hours);
    const first = await scheduler.createRuns();
    await scheduler.emit(order("d"));
    const second = await scheduler.createRuns();
    return { outcome: await outcome(deployment), log: [started, first, second].flatMap(({ log }) => log) };
  }

  async function damage(routine: string, how = {}) {
    onTestFinished(() => reinstall(deployment));
    await breakRoutine(deployment, routine, how);
  }

  async function removeRoutines() {
    onTestFinished(() => reinstall(deployment));
    await uninstall(deployment.url);
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/kinds.py");
    scheduler = startStepper(deployment);
    stock = await playStory({ mode: "off" });
    expected = { ...stock.outcome, runs: { ...stock.outcome.runs, aliased: ["r"] } };
  });
  afterAll(() => deployment?.remove());
  beforeEach(reset);

  describe("linking", () => {
    test("switched off, leaves Airflow to its own rule", () => {
      expect(stock.log).toEqual([expect.stringMatching(/^INFO Off/)]);
      expect(stock.outcome.runs).toEqual({
        daily: [""],
        aliased: [version < "3.1" ? "" : "r"],
        ...(hasPartitions && { partitioned: ["h1 h3", "h2"] }),
        ...(hasQueue
          ? {
              direct: ["a b c", "d"],
              catching_up: ["old a b c", "d"],
              both: ["a b c r"],
              by_name: ["a b c", "d"],
              unbatched: ["a", "b", "c"],
              gated: ["a b c"],
            }
          : {
              direct: [version < "3.3.1" ? "old a" : "a", "b c d"],
              catching_up: ["old a", "b c d"],
              both: [version < "3.3.1" ? "old a b c r" : "a b c r"],
              by_name: ["", ""],
            }),
      });
    });

    test("under the stock rule, gives the runs, links and queue that Airflow would, and logs each true count", async () => {
      const { outcome, log } = await playStory({ rule: "stock" });
      expect(outcome).toEqual(expected);
      expect(problems(log)).toEqual([]);

      const { daily: _daily, unbatched: _unbatched, ...ours } = outcome.runs;
      const counts = Object.entries(ours).flatMap(([dagId, runs]) =>
        runs.map((run) => `${dagId} ${run ? run.split(" ").length : 0}`),
      );
      const logged = log.flatMap((line) => {
        const [, count, dagId] = /linked (\d+) events to run \S+ of Dag (\w+)/.exec(line) ?? [];
        return dagId ? [`${dagId} ${count}`] : [];
      });
      expect(logged.sort()).toEqual(counts.sort());
    });

    test("creates no second run for events that another scheduler has just served", async () => {
      const runsWith = async (mode: string) => {
        await reset();
        await pauseAllBut(deployment, "direct");
        await scheduler.restart({ mode });
        await scheduler.emit(order("a"));
        await scheduler.createRunsBehindARival();
        return (await runsByDag(deployment)).direct;
      };
      expect(await runsWith("off")).toEqual(version < "3.2" ? ["a", "a"] : ["a"]);
      expect(await runsWith("on")).toEqual(["a"]);
    });

    test("loads no row for each event", async () => {
      const loadedBy = async (options) => {
        await reset();
        await pauseAllBut(deployment, "both", "gated", "partitioned");
        await scheduler.restart(options);
        const many = (event) => Array.from({ length: 12 }, () => event);
        await scheduler.emit(
          ...many(order("a")),
          refund("r"),
          ...(hasPartitions ? many(hour("h", "one")) : []),
        );
        return (await scheduler.createRuns()).loaded;
      };
      expect((await loadedBy({ mode: "off" })).events).toBeGreaterThanOrEqual(hasPartitions ? 25 : 13);
      const loaded = await loadedBy({});
      expect(loaded.events).toBe(0);
      // Three pairs of Dag and asset, each read to find the ready Dags and again under the lock.
      expect(loaded.queueRows).toBeLessThanOrEqual(6);
    });
  });

  describe.runIf(hasQueue)("3.4's queue", () => {
    /** Plays `story` without the plugin and with it, and returns the outcome that they share. */
    async function sameAsStock(story: () => Promise<unknown>) {
      const outcomes = [];
      for (const mode of ["off", "on"]) {
        await reset();
        await scheduler.restart({ mode });
        expect(problems(((await story()) as { log: string[] }).log)).toEqual([]);
        outcomes.push(await outcome(deployment));
      }
      expect(outcomes[1]).toEqual(outcomes[0]);
      return outcomes[0];
    }

    test("a queued event that is already consumed neither triggers a run nor hides another", async () => {
      const { runs, queued } = await sameAsStock(async () => {
        const { db } = deployment;
        await pauseAllBut(deployment, "direct");
        await scheduler.emit(order("a"), order("b"));
        const first = await db.value("SELECT MIN(id) FROM asset_event");
        await db.query(`DELETE FROM asset_dag_run_queue WHERE asset_event_id = ${first}`);
        await scheduler.createRuns();
        const requeue = (condition: string) =>
          db.query(`INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at, asset_event_id)
                    SELECT 'direct', asset_id, timestamp, id FROM asset_event WHERE ${condition}`);
        await requeue(`id > ${first}`);
        await scheduler.createRuns();
        await requeue(`id = ${first}`);
        return scheduler.createRuns();
      });
      expect([runs, queued]).toEqual([{ direct: ["b", "a"] }, []]);
    });

    test("the queue of a Dag that lost its asset schedule is emptied at once", async () => {
      const { runs, queued } = await sameAsStock(async () => {
        await pauseAllBut(deployment, "direct");
        await scheduler.emit(order("a"), order("b"), order("c"));
        await deployment.db.query("UPDATE dag SET asset_expression = 'null' WHERE dag_id = 'direct'");
        return scheduler.createRuns();
      });
      expect([runs, queued]).toEqual([{}, []]);
    });

    test.skipIf(engine === "sqlite").each([
      ["MIN", "a b c", "c"],
      ["MAX", "a b", "b"],
    ])(
      "a row that another session holds (%s) stays queued and blocks nothing",
      async (which, linked, dating) => {
        const other = await connect(deployment.url);
        onTestFinished(() => other.close());
        for (const mode of ["off", "on"]) {
          await reset();
          await scheduler.restart({ ...UNCAPPED, mode });
          await pauseAllBut(deployment, "direct");
          await scheduler.emit(order("a"), order("b"), order("c"));
          const id = await other.value(`SELECT ${which}(id) FROM asset_event`);
          await other.begin();
          await other.query(
            `SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = 'direct' AND asset_event_id = ${id} FOR UPDATE`,
          );
          const { log } = await scheduler.createRuns();
          await other.query("ROLLBACK");
          const { runs, queued, runAfter } = await outcome(deployment);
          expect([runs, queued, problems(log)]).toEqual([{ direct: [linked] }, ["direct"], []]);
          expect(runAfter).toEqual([`direct ${dating}`]);
        }
      },
    );
  });

  describe("task reports", () => {
    async function report(mode: string, recorded: string, reported: string) {
      await reset();
      await pauseAllBut(deployment, "both");
      await scheduler.restart({ mode });
      await scheduler.emit(order("a"), refund("r"));
      await scheduler.createRuns();
      const { result, loaded } = await scheduler.reportTasks("both", recorded, reported);
      const states = await deployment.db.column("SELECT state FROM task_instance");
      return { callbacks: result, loaded: loaded.events, states };
    }

    test.each([
      ["success", "success"],
      ["failed", "failed"],
      ["running", "running"],
      ["queued", "queued"],
    ])("a %s task reported as %s no longer loads its run's events", async (recorded, reported) => {
      const before = await report("off", recorded, reported);
      expect(before).toEqual({ callbacks: {}, loaded: 2, states: [recorded, recorded] });
      expect(await report("on", recorded, reported)).toEqual({ ...before, loaded: 0 });
    });

    test.each(["failed", "success"])(
      "callbacks for tasks that die (%s) carry the events",
      async (reported) => {
        const events = [
          ["a", "orders", []],
          ["r", "refunds", ["feed"]],
        ];
        for (const mode of ["off", "on"]) {
          const { callbacks, states } = await report(mode, "running", reported);
          expect([callbacks, states]).toEqual([{ first: events, second: events }, ["failed", "failed"]]);
        }
      },
    );
  });

  describe("shadow mode", () => {
    test("leaves linking to Airflow, and logs where the routines differ", async () => {
      const { outcome, log } = await playStory({ mode: "shadow", rule: "stock" });
      expect(outcome).toEqual(stock.outcome);
      const difference =
        /differs from Airflow on run \S+ of Dag aliased: it would add 1 \(ids \d+\) and leave out none/;
      expect(problems(log)).toEqual(version < "3.1" ? [expect.stringMatching(difference)] : []);
      const { daily: _daily, unbatched: _unbatched, ...compared } = outcome.runs;
      expect(log.filter((line) => line.includes("Shadow: "))).toHaveLength(
        Object.values(compared).flat().length,
      );
    });

    test.skipIf(hasQueue)("previews the default rule", async () => {
      const { outcome, log } = await playStory({ mode: "shadow" });
      expect(outcome).toEqual(stock.outcome);
      expect(log).toContainEqual(expect.stringMatching(/Dag catching_up: it would add 2 .* leave out none/));
    });

    test("survives a failing routine", async () => {
      await damage(rule);
      const { outcome, log } = await playStory({ mode: "shadow" });
      expect(outcome).toEqual(stock.outcome);
      expect(problems(log)).toEqual([expect.stringContaining("out of order")]);
    });
  });

  describe("standing aside", () => {
    const forEachFeature = (reason: string) => Array(2).fill(expect.stringContaining(reason));

    test("on another major release", async () => {
      const { outcome, log } = await playStory({}, "4.0.0");
      expect(outcome).toEqual(stock.outcome);
      expect(log).toEqual(forEachFeature("Airflow 4.0.0 is not a release that this plugin knows"));
    });

    test("but not on a vendor's build of the same code, or a release that it is told to assume", async () => {
      const attached = [expect.stringMatching(/^INFO Attached/)];
      expect((await scheduler.restart({}, `${version}+build.2`)).log).toEqual(attached);
      expect((await scheduler.restart({ assume_release: version }, "4.0.0")).log).toEqual(attached);
    });

    test.skipIf(hasQueue)("when the scheduler lacks a method that the release should have", async () => {
      const { log } = await scheduler.restart({ assume_release: "3.4.0" });
      expect(log[0]).toMatch(/^WARNING Standing aside for linking.*has no _lock_queued/);
    });

    test("when the mode is wrong", async () => {
      const { log } = await scheduler.restart({ mode: "maybe" });
      expect(log).toEqual(forEachFeature("mode is 'maybe', not one of on, shadow, off"));
    });

    test("while the routines are missing, which it says once", async () => {
      await reset();
      await removeRoutines();
      const { outcome, log } = await playLoops({ recheck_seconds: 0 });
      expect(outcome).toEqual(stock.outcome);
      expect(problems(log)).toEqual([
        expect.stringMatching(`Cannot find .*${rule}.*db migrate.*asset-link migrate`),
      ]);

      await migrate(deployment.url);
      await scheduler.emit(order("e"));
      expect((await scheduler.createRuns()).log).toContainEqual(expect.stringContaining("_capped linked 1 "));
    });
  });

  describe("a failed call", () => {
    const routines = [
      rule,
      ...(hasPartitions ? ["asset_link_partition"] : []),
      ...(hasQueue ? ["asset_link_queue_next", "asset_link_queue_glance"] : []),
    ];

    test.each(routines)("of %s is rolled back, and Airflow links instead", async (routine) => {
      await damage(routine);
      const { outcome, log } = await playStory(routine === rule ? UNCAPPED : { rule: "stock" });
      expect(outcome).toEqual(stock.outcome);
      expect(problems(log)).toEqual([expect.stringMatching(`^ERROR ${routine} failed.*out of order`)]);
    });

    test("of a routine that was dropped under a running scheduler loses nothing", async () => {
      await pauseAllBut(deployment, "direct");
      await scheduler.restart(UNCAPPED);
      await scheduler.createRuns();
      await removeRoutines();
      await scheduler.emit(order("a"));
      const { log } = await scheduler.createRuns();
      expect(await runsByDag(deployment)).toEqual({ direct: ["a"] });
      expect(log).toEqual([
        expect.stringMatching(
          hasQueue ? "^ERROR asset_link_queue_glance failed" : `^ERROR ${rule} failed for Dag direct`,
        ),
        expect.stringMatching("^ERROR asset_link_tend failed"),
      ]);
    });

    test("of every routine at once, with no option set, loses nothing", async () => {
      await pauseAllBut(deployment, "direct");
      await scheduler.restart().then(scheduler.createRuns);
      await removeRoutines();
      await scheduler.emit(order("a"));
      await scheduler.createRuns().then(scheduler.createRuns);
      expect(await runsByDag(deployment)).toEqual({ direct: ["a"] });
    });

    test.skipIf(engine === "sqlite")(
      "is tried again after a deadlock, until that has lasted for two steps",
      async () => {
        await pauseAllBut(deployment, "direct");
        await damage(rule, { deadlock: true });
        await scheduler.restart(UNCAPPED);
        await scheduler.emit(order("a"));
        const levels = [];
        for (let step = 0; step < 3; step++)
          levels.push(
            problems((await scheduler.createRuns()).log)
              .map((line) => line[0])
              .join(""),
          );
        expect([levels, await runsByDag(deployment)]).toEqual([["WWW", "WWE", ""], { direct: ["a"] }]);
      },
    );
  });

  test("with no option set, a run takes a whole burst, and the events of references", async () => {
    const { outcome, log } = await playStory();
    expect(problems(log)).toEqual([]);
    const runs = {
      ...expected.runs,
      direct: ["a b c", "d"],
      catching_up: ["old a b c", "d"],
      both: ["a b c r"],
      by_name: ["a b c", "d"],
    };
    expect([outcome.runs, outcome.queued]).toEqual([runs, expected.queued]);
    expect(outcome.runAfter).toEqual(expect.arrayContaining([hasQueue ? "direct d" : "direct c"]));
  });
});
