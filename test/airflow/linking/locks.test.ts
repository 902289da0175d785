// Whatever another transaction holds, a step waits only briefly, and the Dags whose own rows are free get their runs.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { dismiss, migrate } from "../../../src/index.js";
import { callAndCommit, callRaw } from "../../support/callers.js";
import { connect } from "../../support/connection.js";
import { engine, serverUrl } from "../../support/context.js";
import { RECORD_TABLES } from "../../support/released.js";
import { waitFor } from "../../support/wait.js";
import { isChosen, SERVERS } from "../support/combinations.js";
import { type Deployment, deploy, optionsAsEnvironment } from "../support/deployment.js";
import { releases } from "../support/selection.js";
import { clearRunsAndEvents, runsByDag } from "../support/tables.js";
import { hangRoutine } from "../support/faults.js";
import { startDriver } from "../support/stepper.js";

const CONSUMERS = Array.from({ length: 12 }, (_, number) => `consumer_${`${number}`.padStart(2, "0")}`);
const OF_DAGS = /mark|exception|unqueued|failed_run|dismissal|pause/;
// MySQL looks only once a second for waits that have run out.
const ONE_WAIT_SECONDS = engine === "mysql" ? 2.5 : 1.5;

function testRelease(version: string) {
  const hasQueue = version >= "3.4";
  let deployment: Deployment;
  let send: ReturnType<typeof startDriver>;
  let ordered: number;

  const restart = (scheduler = send) =>
    scheduler("restart", { environment: optionsAsEnvironment({ recheck_seconds: 0 }) });
  const emit = async (asset: string, label: string) =>
    (await send("emit_one", { asset, extra: { label } })).result;
  const late = () => ({ event_id: ordered, asset: "orders", extra: { label: "late" } });

  async function pause(paused: boolean, ...dagIds: string[]) {
    for (const dagId of dagIds)
      await deployment.db.query(`UPDATE dag SET is_paused = ${paused} WHERE dag_id = ?`, [dagId]);
  }

  /** Returns the longest that one of them waited. */
  async function loops(count: number) {
    let longest = 0;
    for (let loop = 0; loop < count; loop++) {
      const { result, log } = await send("loops", { count: 1 });
      expect(log.filter((line) => line.startsWith("ERROR"))).toEqual([]);
      longest = Math.max(longest, result.secondsWaited);
    }
    return longest;
  }

  /** The Dags that have had the event. None may have had it twice. */
  async function takersOf(label: string) {
    const takers = Object.entries(await runsByDag(deployment)).flatMap(([dagId, runs]) =>
      runs.flatMap((run) => run.split(" ").filter((each) => each === label)).map(() => dagId),
    );
    return takers.sort();
  }

  const hourlyRuns = async () => (await runsByDag(deployment)).hourly?.length;

  async function openTransaction(isolation = "READ COMMITTED") {
    const other = await connect(deployment.url);
    onTestFinished(() => other.close());
    if (engine === "mysql") await other.query(`SET TRANSACTION ISOLATION LEVEL ${isolation}`);
    await other.query("BEGIN");
    return other;
  }

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/dozen.py");
    send = startDriver(deployment, "drivers/failing.py");
  });
  afterAll(() => deployment?.remove());

  /** Every Dag on assets has had a run. */
  beforeEach(async () => {
    await clearRunsAndEvents(deployment);
    await send("restore_dags");
    await pause(true, "hourly");
    await restart();
    for (const asset of ["news", "refunds", "orders"]) await emit(asset, "first");
    ordered = await emit("orders", "second");
    await loops(2);
  });

  /** Rows in each of our tables, work for a round in each, and news for every Dag. */
  async function makeWork() {
    const { db, url } = deployment;
    await db.query("UPDATE dag_run SET state = 'failed' WHERE dag_id LIKE 'consumer%'");
    await loops(3);
    // An id is taken and never used, so a gap stays open.
    const unused = await emit("news", "gone");
    await db.query("DELETE FROM asset_dag_run_queue");
    await db.query(`DELETE FROM asset_event WHERE id = ${unused}`);
    await emit("orders", "next");
    await callAndCommit(db, "tend", hasQueue ? "queue" : "unconsumed", 3600);
    for (const dagId of [...CONSUMERS, "before"]) {
      const own = dagId === "before" ? ordered - 2 : ordered;
      await callAndCommit(db, "replay", dagId, `[${own}]`);
      await db.query("INSERT INTO asset_link_unqueued (dag_id, event_id) VALUES (?, ?)", [dagId, own]);
      await db.query(
        "INSERT INTO asset_link_pause SELECT ?, timestamp, timestamp, id, id, '[]' FROM asset_event WHERE id = ?",
        [dagId, own],
      );
      await db.query("INSERT INTO asset_link_seen_pause VALUES (?, 0, 9223372036854775807)", [dagId]);
    }
    await dismiss(url, { dagId: CONSUMERS[0], eventIds: [ordered - 1] });
    await db.query("UPDATE asset_link_gap SET watched_until = watched_until - INTERVAL '2' HOUR");
    await db.query("UPDATE dag_run SET state = 'success' WHERE dag_id LIKE 'consumer_0%'");
    await emit("refunds", "free");
    await pause(false, "hourly");
  }

  test.each(RECORD_TABLES)("with rows of %s locked", async (table) => {
    await makeWork();
    const other = await openTransaction();
    const own = OF_DAGS.test(table) ? `WHERE dag_id IN ('${CONSUMERS.join("', '")}')` : "";
    expect((await other.query(`SELECT * FROM ${table} ${own} FOR UPDATE`)).length).toBeGreaterThan(0);
    expect(await loops(2)).toBeLessThan(ONE_WAIT_SECONDS);
    expect([await takersOf("free"), await hourlyRuns()]).toEqual([["before", "later"], 1]);
    // Once the lock is known, no step waits.
    expect(await loops(1)).toBe(0);
    expect(await takersOf("next")).toEqual(/mark|exception/.test(table) ? [] : CONSUMERS);

    await other.query("ROLLBACK");
    await loops(2);
    expect([await takersOf("next"), await takersOf("free")]).toEqual([CONSUMERS, ["before", "later"]]);
  });

  test.runIf(engine === "mysql").each(["gap", "scheduler", "unqueued", "failed_run"])(
    "with all of asset_link_%s locked at MySQL's own isolation level, which bars inserts too",
    async (table) => {
      await makeWork();
      const other = await openTransaction("REPEATABLE READ");
      await other.query(`SELECT * FROM asset_link_${table} FOR UPDATE`);
      await emit("news", "gone").then((id) =>
        deployment.db.query(`DELETE FROM asset_event WHERE id = ${id}`),
      );
      await emit("news", "after a gap");
      expect(await loops(2)).toBeLessThan(ONE_WAIT_SECONDS);
      expect([await takersOf("next"), await takersOf("free"), await hourlyRuns()]).toEqual([
        CONSUMERS,
        ["before", "later"],
        1,
      ]);
    },
  );

  test("with all our tables locked even to readers, timed runs go on and the others lose nothing", async () => {
    await emit("orders", "next");
    await pause(false, "hourly");
    const other = await openTransaction();
    await other.query(
      engine === "mysql"
        ? `LOCK TABLES ${RECORD_TABLES.join(" WRITE, ")} WRITE`
        : `LOCK ${RECORD_TABLES.join()}`,
    );
    expect(await loops(1)).toBeLessThan(2 * ONE_WAIT_SECONDS);
    expect([await takersOf("next"), await hourlyRuns()]).toEqual([[], 1]);
    await other.query(engine === "mysql" ? "UNLOCK TABLES" : "ROLLBACK");
    await loops(2);
    expect(await takersOf("next")).toEqual(CONSUMERS);
  });

  test.skipIf(hasQueue)("in shadow mode, Airflow makes its runs whatever is locked", async () => {
    await send("restart", { environment: optionsAsEnvironment({ mode: "shadow" }) });
    await emit("orders", "next");
    await (await openTransaction()).query("SELECT * FROM asset_link_mark FOR UPDATE");
    expect(await loops(2)).toBeLessThan(ONE_WAIT_SECONDS);
    expect(await takersOf("next")).toEqual(CONSUMERS);
  });

  test("an open replay for another Dag does not hold up the first step after a clean", async () => {
    const { db } = deployment;
    await db.query(`INSERT INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at)
                    SELECT 'before', timestamp, id, timestamp FROM asset_event ORDER BY id LIMIT 1`);
    const other = await openTransaction();
    await callRaw(other, "replay", CONSUMERS[0], `[${ordered}]`);
    await emit("refunds", "free");
    const cutoff = await db.value(`SELECT timestamp FROM asset_event WHERE id = ${ordered - 2}`);
    await send("clean", { before: new Date(cutoff).toISOString(), tables: ["asset_event"] });
    expect(await db.value("SELECT MIN(id) FROM asset_event")).toBe(ordered - 2);
    expect([await loops(1), await takersOf("free")]).toEqual([0, ["before", "later"]]);
    expect(await db.value("SELECT COUNT(*) FROM asset_link_dismissal"), "left to prune").toBe(0);
  });

  test("a round that hangs is cut off, and the step goes on with its rule", async () => {
    onTestFinished(() => migrate(deployment.url));
    await hangRoutine(deployment, "asset_link_tend");
    await emit("refunds", "free");
    const { result, log, rule } = await send("loops", { count: 1 });
    expect(result.secondsWaited).toBeLessThan(7);
    expect(log).toContainEqual(expect.stringMatching(/^WARNING asset_link_tend failed.*trying again/));
    expect([rule, await takersOf("free")]).toEqual([hasQueue ? 2 : 1, ["before", "later"]]);
  });

  describe("beside a scheduler that froze just before it committed a run", () => {
    let frozen: ReturnType<typeof startDriver>;
    beforeAll(() => void (frozen = startDriver(deployment, "drivers/operating.py")));

    /** Returns the thaw. The timed Dag falls due only afterwards, since on MySQL Airflow may keep locks on other Dags. */
    async function freeze(late?: object) {
      await frozen("restart", { environment: {} });
      await emit("news", "frozen");
      await pause(false, "hourly");
      const { db } = deployment;
      await db.query(
        "UPDATE dag SET next_dagrun_create_after = NOW() + INTERVAL '4' SECOND WHERE dag_id = 'hourly'",
      );
      const step = frozen("create_runs_and_freeze", { late });
      const thaw = () => frozen.child.kill("SIGCONT") && step;
      onTestFinished(thaw);
      await waitFor("the freeze", () =>
        /State:\s+T/.test(readFileSync(`/proc/${frozen.child.pid}/status`, "utf8")),
      );
      await emit("refunds", "free");
      await waitFor("the hour", () =>
        db.value("SELECT COUNT(*) FROM dag WHERE next_dagrun_create_after <= NOW()"),
      );
      return thaw;
    }

    test("a late event reaches twelve Dags, and the others get their runs", async () => {
      const thaw = await freeze();
      await send("emit_behind", late());
      expect(await loops(2)).toBe(0);
      const outcome = async () => [await takersOf("late"), await takersOf("free"), await hourlyRuns()];
      expect(await outcome()).toEqual([CONSUMERS, ["before", "later"], 1]);
      await thaw();
      await loops(3);
      expect(await outcome()).toEqual([CONSUMERS, ["before", "later"], 1]);
      expect(await takersOf("frozen")).toEqual(["reporter"]);
      expect(
        await deployment.db.query("SELECT * FROM asset_link_exception WHERE state <> 'delivered'"),
      ).toEqual([]);
    });

    test("twelve Dags whose late event it was noting do not keep the others from their runs", async () => {
      const thaw = await freeze(late());
      expect(await loops(3)).toBeLessThan(ONE_WAIT_SECONDS);
      expect([await takersOf("free"), await hourlyRuns()]).toEqual([["before", "later"], 1]);
      await thaw();
      await loops(4);
      expect(await takersOf("late")).toEqual(CONSUMERS);
    });
  });
}

for (const version of releases) {
  describe.runIf(engine !== "sqlite" && isChosen(version, { "3.3.2": SERVERS, "3.4.0": "mysql" }))(
    `Airflow ${version}`,
    () => testRelease(version),
  );
}
