// The cap in a real SchedulerJobRunner, on the queue that Airflow's own asset manager leaves.
import fc from "fast-check";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { audit } from "../../../src/index.js";
import { engine, serverUrl } from "../../support/context.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deploy, optionsAsEnvironment } from "../support/deployment.js";
import { breakRoutine, reinstall } from "../support/faults.js";
import { problems, startDriver } from "../support/stepper.js";
import { SEED, weighted } from "../support/seeded.js";
import { fullSize, releases } from "../support/selection.js";
import { clearRunsAndEvents, pauseAllBut, queueLength, runsByDag } from "../support/tables.js";

const USUAL = { "3.0.6": "sqlite", "3.3.2": "postgres", "3.4.0": "mysql" } as const;
const [DAYS, STEPS] = [fullSize ? 10 : 1, 20];
const CONSUMERS = ["plain", "serial", "either", "aliased", "catching_up", "both"];

const asset = fc.constantFrom("a", "b", "c");
const step = fc.oneof(
  weighted(7, "burst", {
    asset,
    size: fc.integer({ min: 1, max: 7 }),
    aliased: fc.boolean(),
    tied: fc.boolean(),
  }),
  weighted(2, "late", { asset, overtakenBy: fc.subarray(["a", "b", "c"]) }),
  weighted(4, "loop"),
  weighted(2, "race"),
  weighted(2, "end"),
  weighted(1, "pause", { dag: fc.constantFrom(...CONSUMERS) }),
  weighted(1, "crash"),
  weighted(1, "recap", { cap: fc.integer({ min: 0, max: 4 }) }),
);

function testRelease(version: string) {
  const hasQueue = version >= "3.4";
  let deployment: Deployment;
  let send: ReturnType<typeof startDriver>;
  let emitted = 0;

  const restart = (options: object) => send("restart", { environment: optionsAsEnvironment(options) });
  const label = () => ({ label: `${++emitted}` });

  async function burst(asset: string, size: number, more = {}) {
    await send("emit_burst", { asset, extras: Array.from({ length: size }, label), ...more });
  }

  /** Steps until one makes no run, and resolves to what they logged. */
  async function drain({ ending = false } = {}) {
    const log = [];
    for (let before = -1, runs = 0; runs !== before; ) {
      if (ending) await send("end_runs");
      log.push(...(await send("create_runs")).log);
      [before, runs] = [runs, await deployment.db.value("SELECT COUNT(*) FROM dag_run")];
    }
    return log;
  }

  async function begin(options: object, ...dagIds: string[]) {
    await clearRunsAndEvents(deployment);
    await send("restore_dags");
    await pauseAllBut(deployment, ...dagIds);
    await restart(options);
    emitted = 0;
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/capped.py");
    send = startDriver(deployment, "drivers/operating.py");
  });
  afterAll(() => deployment?.remove());

  describe("with a cap of two", () => {
    const capped = { max_events_per_run: 2 };
    beforeEach(() => begin(capped, "plain"));

    test("a burst arrives whole, by the option or the Dag's tag, and the log says who is not capped", async () => {
      const exempt = hasQueue ? ["both", "gated"] : ["both"];
      await pauseAllBut(deployment, "plain", "aliased", "tagged", "lifted", "mistyped", ...exempt);
      await burst("a", 5, { aliases: ["feed"] });
      await burst("b", 1);
      const log = await drain();
      const pairs = ["1 2", "3 4", "5"];
      expect(await runsByDag(deployment)).toEqual({
        plain: pairs,
        aliased: pairs,
        mistyped: pairs,
        tagged: ["1 2 3", "4 5"],
        lifted: ["1 2 3 4 5"],
        both: ["1 2 3 4 5 6"],
        ...(hasQueue && { gated: ["1 2 3 4 5"] }),
      });
      expect(problems(log).sort()).toEqual([
        expect.stringMatching(/^ERROR Ignoring the tag 'max_events_per_run:many' of Dag mistyped/),
        ...exempt.map((dagId) => expect.stringMatching(`^WARNING Dag ${dagId} is not capped: it `)),
      ]);
      expect(await queueLength(deployment)).toBe(0);
    });

    test("the rest waits for max_active_runs, even behind a rival, and is no finding", async () => {
      await pauseAllBut(deployment, "serial");
      await burst("b", 5);
      await send("create_runs_behind_a_rival");
      await drain();
      expect(await runsByDag(deployment)).toEqual({ serial: ["1 2"] });
      expect((await audit(deployment.url, { dagId: "serial" })).findings).toEqual([]);
      await drain({ ending: true });
      expect(await runsByDag(deployment)).toEqual({ serial: ["1 2", "3 4", "5"] });
    });

    test.each([
      ["is turned off", () => restart({ mode: "off" })],
      ["loses its cap", () => restart({})],
      ["fails", () => breakRoutine(deployment, hasQueue ? "asset_link_queue_capped" : "asset_link_capped")],
    ])("if the plugin %s halfway, the rest arrives once", async (what, mishap) => {
      if (what === "fails") onTestFinished(() => reinstall(deployment));
      await burst("a", 7);
      await send("create_runs");
      await mishap();
      await drain();
      expect(await runsByDag(deployment)).toEqual({ plain: ["1 2", "3 4 5 6 7"] });
    });

    test("a timed run that is due comes second, as it does on stock", async () => {
      await pauseAllBut(deployment, "or_daily");
      await burst("c", 7);
      await drain();
      expect(await runsByDag(deployment)).toEqual({ or_daily: ["1 2", "", "3 4", "5 6", "7"] });
    });

    test.skipIf(engine === "sqlite")(
      "a connection that is lost during the call does not lift it",
      async () => {
        await burst("a", 5);
        const { db } = deployment;
        // The first link of the first call ends its own connection. A sequence and a MyISAM table outlive the rollback.
        const [making, dropping] = {
          postgres: [
            [
              "CREATE SEQUENCE links",
              `CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()) WHERE nextval(''links'') = 1; RETURN NULL; END'`,
              "CREATE TRIGGER cut AFTER INSERT ON dagrun_asset_event FOR EACH ROW EXECUTE FUNCTION cut()",
            ],
            "DROP FUNCTION cut CASCADE",
          ],
          mysql: [
            [
              "CREATE TABLE links (n INTEGER) ENGINE = MyISAM",
              `CREATE TRIGGER cut AFTER INSERT ON dagrun_asset_event FOR EACH ROW
                IF NOT EXISTS (SELECT 1 FROM links) THEN INSERT INTO links VALUES (1); KILL CONNECTION_ID(); END IF`,
            ],
            "DROP TRIGGER cut",
          ],
        }[engine];
        for (const statement of making) await db.query(statement);
        onTestFinished(() => db.query(dropping));
        const step = send("create_runs");
        expect(problems((await step).log)).toEqual([
          expect.stringMatching(/^WARNING .*capped failed.*trying again/),
        ]);
        expect(await runsByDag(deployment)).toEqual({ plain: ["1 2"] });
      },
    );

    test("on seeded days, a cap loses and repeats nothing that the rule would not", async () => {
      async function play(steps, isCapped: boolean) {
        await begin(isCapped ? capped : {}, ...CONSUMERS);
        const paused = new Set<string>();
        const actions = {
          burst: ({ asset, size, aliased, tied }) =>
            burst(asset, size, { aliases: aliased ? ["feed"] : [], tied }),
          late: ({ asset, overtakenBy }) =>
            send("emit_late", {
              asset,
              stalls_before: "write",
              overtaken_by: overtakenBy,
              extras: [label(), ...overtakenBy.map(label)],
            }),
          loop: () => send("create_runs"),
          race: () => send("create_runs_behind_a_rival"),
          end: () => send("end_runs"),
          pause: ({ dag }) =>
            send("pause", { dag_id: dag, paused: !paused.delete(dag) && Boolean(paused.add(dag)) }),
          crash: () => send("create_runs_and_crash"),
          recap: ({ cap }) => restart({ max_events_per_run: isCapped ? cap : 0 }),
        };
        for (const next of steps) await actions[next.what](next);
        await pauseAllBut(deployment, ...CONSUMERS);
        await drain({ ending: true });
        const runs = await runsByDag(deployment);
        const got = (dagId) => (runs[dagId]?.join(" ").match(/\d+/g) ?? []).map((each) => `${dagId} ${each}`);
        return { deliveries: CONSUMERS.flatMap(got), runs: Object.values(runs).flat().length };
      }
      const repeats = (all: string[]) => all.filter((each, index) => all.indexOf(each) < index);
      const tally = { uncapped: 0, capped: 0, moreRuns: 0 };
      const days = fc.array(step, { minLength: STEPS, maxLength: STEPS });
      for (const steps of fc.sample(days, { seed: SEED, numRuns: DAYS, unbiased: true })) {
        const [without, ours] = [await play(steps, false), await play(steps, true)];
        const lost = without.deliveries.filter((each) => !ours.deliveries.includes(each));
        const repeated = repeats(ours.deliveries).filter(
          (each) => !repeats(without.deliveries).includes(each),
        );
        expect({ lost, repeated }, JSON.stringify(steps)).toEqual({ lost: [], repeated: [] });
        tally.uncapped += without.deliveries.length;
        tally.capped += ours.deliveries.length;
        tally.moreRuns += ours.runs - without.runs;
      }
      console.log(`Airflow ${version} on ${engine}, seed ${SEED}: ${JSON.stringify(tally)}`);
      expect(tally.moreRuns).toBeGreaterThan(0);
    });
  });

  test("twelve backlogs do not keep a timed Dag from its runs", async () => {
    const flooded = Array.from({ length: 12 }, (_, number) => `flooded_${number}`);
    await begin({ max_events_per_run: 1 }, "daily", ...flooded);
    await burst("flood", 8);
    for (let steps = 0; steps < 4; steps++) await send("create_runs");
    expect((await runsByDag(deployment)).daily.length).toBeGreaterThan(0);
    expect(await queueLength(deployment)).toBeGreaterThanOrEqual(12);
  });

  test.skipIf(hasQueue)(
    "under the stock rule there is none, and the log says so once a run is over it",
    async () => {
      await begin({ rule: "stock", max_events_per_run: 1 }, "plain");
      await burst("a", 1);
      expect(problems(await drain())).toEqual([]);
      await burst("a", 2);
      await deployment.db.query(
        "UPDATE asset_dag_run_queue SET created_at = (SELECT MAX(timestamp) FROM asset_event)",
      );
      expect(problems(await drain())).toEqual([
        expect.stringMatching(/not capped: a cap needs .* unconsumed/),
      ]);
    },
  );
}

for (const version of releases) {
  describe.runIf(isChosen(version, USUAL))(`Airflow ${version}`, () => testRelease(version));
}
