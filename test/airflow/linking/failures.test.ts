// Each request that the plugin adds to a scheduler's pass fails in turn, in each way. drivers/failing.py finds them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { projectRoot } from "../../support/programs.js";
import { RECORD_TABLES } from "../../support/released.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deploy, optionsAsEnvironment } from "../support/deployment.js";
import { UNCAPPED } from "../support/faults.js";
import { fullSize, releases } from "../support/selection.js";
import { clearRunsAndEvents, pauseAllBut, runsByDag } from "../support/tables.js";
import { hour, order, refund, startDriver } from "../support/stepper.js";

const USUAL = { "3.3.2": "postgres", "3.4.0": "mysql" } as const;
const ON_ASSETS = ["direct", "aliased", "partitioned", "gated", "unbatched"];
const FAULTS = ["refused", "killed", "deadlocked", "blocked", "timed out"];

/** A pass is slow on MySQL, so at the usual size each request there is refused, and the other faults take turns. */
function faultsFor(request: string, turn: number) {
  const [refused, ...others] = /^(CONNECT|ROLLBACK)/.test(request) ? FAULTS.slice(0, 2) : FAULTS;
  return [refused, ...(fullSize || engine !== "mysql" ? others : [others[turn % others.length]])];
}

/** Between them they make every request. Each takes only those that are new. */
const SCENES = [
  { name: "a cap", options: { max_events_per_run: 2, recheck_seconds: 0 } },
  { name: "no cap", options: UNCAPPED },
  { name: "the stock rule", options: { rule: "stock" } },
  { name: "shadow mode", options: { mode: "shadow" } },
  { name: "a wait for a lock", options: UNCAPPED, firstFails: /^CALL \S*asset_link_(unconsumed|queue)\(/ },
];

function testRelease(version: string) {
  const hasQueue = version >= "3.4";
  const partitions = version >= "3.2" ? ["asset_partition_dag_run", "partitioned_asset_key_log"] : [];
  const tables = [
    "asset_event",
    "asset_alias_asset_event",
    "dag_run",
    "task_instance",
    "dagrun_asset_event",
    "asset_dag_run_queue",
    ...partitions,
    ...RECORD_TABLES,
  ];
  const tried = new Set<string>();
  let deployment: Deployment;
  let send: ReturnType<typeof startDriver>;
  const restart = (options: object) => send("restart", { environment: optionsAsEnvironment(options) });

  /** Airflow has made one run alone, which is about to fail. One Dag has a burst, and one a queue row but no news. */
  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/kinds.py");
    const { db } = deployment;
    send = startDriver(deployment, "drivers/failing.py");
    await pauseAllBut(deployment, "direct");
    for (const mode of ["on", "off"]) {
      await restart({ mode });
      await send("emit", { events: [order(mode)] });
      await send("create_runs");
    }
    await db.query("UPDATE dag_run SET state = 'running', start_date = run_after");
    await db.query("UPDATE task_instance SET state = 'failed'");
    if (!hasQueue)
      await db.query(`INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at)
        SELECT MAX(asset_id), 'direct', MAX(timestamp) + INTERVAL '1' SECOND FROM asset_event`);
    await pauseAllBut(deployment, ...ON_ASSETS);
    const partitioned = version >= "3.2" ? [hour("h", "one")] : [];
    await send("emit", { events: [refund("a"), refund("b"), refund("c"), ...partitioned] });
    if (hasQueue) await send("emit", { events: [order("o")] });
    for (const table of tables) await db.query(`CREATE TABLE saved_${table} AS SELECT * FROM ${table}`);
  });
  afterAll(() => deployment?.remove());

  async function play(options: object, loops: number, faults = {}) {
    await clearRunsAndEvents(deployment);
    for (const table of tables)
      await deployment.db.query(`INSERT INTO ${table} SELECT * FROM saved_${table}`);
    await send("restore_dags");
    await pauseAllBut(deployment, ...ON_ASSETS, "daily");
    await restart(options);
    return loop(loops, faults);
  }

  async function loop(count: number, faults = {}) {
    const { result, log, rule } = await send("loops", { count, faults });
    const errors = log.filter((line) => line.startsWith("ERROR"));
    return { ...result, errors, rule, runs: await runsByDag(deployment) };
  }

  test.each(SCENES.filter(({ options }) => !(hasQueue && options.rule)))(
    "with $name, the scheduler lives, keeps its rule and its cap, and has made its runs by the next loop",
    async ({ options, firstFails }) => {
      const [once, twice] = [await play(options, 1), await play(options, 2)];
      expect(Object.keys(once.runs)).toEqual(expect.arrayContaining(["aliased", "daily", "direct"]));
      const first = firstFails ? { [once.requests.find((each) => firstFails.test(each))]: "blocked" } : {};
      const { requests } = firstFails ? await play(options, 1, first) : once;
      const untried = [...new Set<string>(requests)].filter((request) => !tried.has(request));
      expect(untried).not.toEqual([]);

      for (const request of untried) {
        tried.add(request);
        for (const fault of faultsFor(request, tried.size)) {
          const what = `${fault}: ${request}`;
          const runsOf = async (loops: ReturnType<typeof loop>) => {
            const { runs, ...rest } = await loops.catch((cause) => {
              throw new Error(`The scheduler has ended, ${what}\n${cause.message.slice(-3000)}`);
            });
            expect(rest, what).toMatchObject({
              unreached: [],
              errors: [],
              rule: once.rule,
              keepsItsLimits: true,
            });
            return runs;
          };
          // A refusal may be met only in the next loop.
          const loops = fault === "refused" ? 2 : 1;
          let runs = await runsOf(play(options, loops, { ...first, [request]: fault }));
          if (loops === 1 && !isDeepStrictEqual(runs, once.runs)) runs = await runsOf(loop(1));
          expect([once.runs, twice.runs], what).toContainEqual(runs);
        }
      }
    },
  );

  test("those were the requests for every routine that a pass calls", () => {
    const source = readFileSync(
      join(projectRoot, "clients/airflow/src/airflow_asset_link/db/routines.py"),
      "utf8",
    );
    const elsewhere = /fates|_json|fill_callback/;
    const ofOtherReleases = hasQueue
      ? /window|unconsumed|link_capped|stranded/
      : version >= "3.2"
        ? /queue/
        : /queue|partition/;
    const expected = source
      .match(/(?<=^\w+ = ")asset_link_\w+/gm)
      .filter((name) => !elsewhere.test(name) && !ofOtherReleases.test(name));
    const called = [...tried].flatMap(
      (request) => /^CALL \S*?(asset_link_[a-z_]+)\(/.exec(request)?.[1] ?? [],
    );
    expect(new Set(called)).toEqual(new Set(expected));
    console.log(`Airflow ${version} on ${engine}: ${tried.size} requests`);
  });
}

// SQLite has no connection to lose, and no deadlock.
for (const version of releases)
  describe.runIf(engine !== "sqlite" && isChosen(version, USUAL))(`Airflow ${version}`, () =>
    testRelease(version),
  );
