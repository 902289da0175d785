// Every wait is on the server's own lock state.
import { describe, expect, test } from "vitest";
import { linkQueue, linkWindow, transaction } from "../../src/index.js";
import { callAndCommit, callRaw } from "../support/callers.js";
import { engine } from "../support/context.js";
import { type Airflow, session, useAirflow } from "../support/fixture.js";
import { outcomeOf, untilBlocked } from "../support/locks.js";
import { insertState, numbered, queued } from "../support/state.js";

const LEVELS = ["READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"];
const windowEra = useAirflow("3.3");
const queueEra = useAirflow("3.4");
const references = [{ asset: 1 }];
const twoRuns = [
  { id: 1, at: 9 },
  { id: 2, at: 9 },
];

async function begun(airflow: Airflow, level = "READ COMMITTED") {
  const db = await session(airflow);
  if (engine === "mysql") await db.query(`SET TRANSACTION ISOLATION LEVEL ${level}`);
  await db.query(engine === "mysql" ? "BEGIN" : `BEGIN ISOLATION LEVEL ${level}`);
  // Takes the snapshot, at the levels that keep one.
  await db.query("SELECT COUNT(*) FROM asset_alias");
  return db;
}

/** The second call starts while the first is uncommitted, and is seen to wait for it. */
async function contend(airflow: Airflow, level: string, firstCall, secondCall, beforeCommit = "SELECT 1") {
  const [first, second] = [await begun(airflow, level), await begun(airflow, level)];
  await callRaw(first, firstCall[0], ...firstCall.slice(1));
  const waiting = outcomeOf(callRaw(second, secondCall[0], ...secondCall.slice(1)));
  await untilBlocked(airflow);
  await first.query(beforeCommit);
  await first.query("COMMIT");
  const outcome = await waiting;
  await second.query("COMMIT");
  return outcome;
}

function onServers() {
  describe.each(LEVELS)("at %s", (level) => {
    const frozen = engine === "postgres" && !level.startsWith("READ");

    test.each([
      ["window", 1, true],
      ["partition", 1, 1],
    ])("two callers of %s on one run link it once", async (...call) => {
      await windowEra.load({
        references,
        events: numbered(1, 2),
        runs: twoRuns,
        partitions: [{ id: 1, events: [1, 2] }],
      });
      const second = await contend(windowEra, level, call, call);
      expect(second).toMatchObject(frozen ? { code: "40001" } : { linked: 0, consumed: 2 });
      expect(await windowEra.links(1)).toEqual([1, 2]);
    });

    test("one partition goes to one of two runs", async () => {
      await windowEra.load({ events: numbered(1), runs: twoRuns, partitions: [{ id: 1, events: [1] }] });
      const fire = "UPDATE asset_partition_dag_run SET created_dag_run_id = 1";
      const second = await contend(windowEra, level, ["partition", 1, 1], ["partition", 2, 1], fire);
      expect(second).toMatchObject({ code: frozen ? "40001" : "AL004" });
      expect([await windowEra.links(1), await windowEra.links(2)]).toEqual([[1], []]);
    });

    // There these two answer AL005, which the contract tests cover.
    if (frozen) return;

    test("queue rows that are newer than the snapshot are linked and deleted", async () => {
      await queueEra.load({ references, runs: twoRuns });
      const db = await begun(queueEra, level);
      await queueEra.add({ events: numbered(1, 2), queue: queued(1, 2) });
      await callRaw(db, "queue", 1, false);
      await db.query("COMMIT");
      expect([await queueEra.links(1), await queueEra.queue()]).toEqual([[1, 2], []]);
    });

    describe.each([
      { rule: "queue", airflow: queueEra, args: [true], queue: queued(1, 2) },
      { rule: "unconsumed", airflow: windowEra, args: [true, 60], queue: [] },
    ])("$rule", ({ rule, airflow, args, queue }) => {
      test.each([
        ["two callers on one run link it once", 1, 2],
        ["of two runs of one Dag, the second learns that it got nothing", 2, 0],
      ])("%s", async (_, secondRun, consumed) => {
        await airflow.load({ references, events: numbered(1, 2), runs: twoRuns, queue });
        const second = await contend(airflow, level, [rule, 1, ...args], [rule, secondRun, ...args]);
        expect(second).toEqual({ linked: 0, consumed });
        expect([await airflow.links(1), await airflow.links(2)]).toEqual([[1, 2], []]);
      });
    });
  });

  test("a run that is newer than the snapshot is refused, not given the wrong window", async () => {
    await windowEra.load({ references, events: numbered(1, 2), runs: [{ id: 1, at: 1 }] });
    const db = await begun(windowEra, "REPEATABLE READ");
    await windowEra.add({ runs: [{ id: 2, at: 2 }] });
    await expect(callRaw(db, "window", 2, true)).rejects.toMatchObject({ code: "AL001" });
  });

  test("windows of two runs of one Dag do not wait for each other", async () => {
    await windowEra.load({
      references,
      events: numbered(1, 2),
      runs: [
        { id: 1, at: 1 },
        { id: 2, at: 2 },
      ],
    });
    const [earlier, later] = [await begun(windowEra), await begun(windowEra)];
    expect(await callRaw(later, "window", 2, true)).toEqual({ linked: 1, consumed: 1 });
    expect(await callRaw(earlier, "window", 1, true)).toEqual({ linked: 1, consumed: 1 });
  });

  test("two Dags that share events do not wait for each other", async () => {
    const queue = [{ event: 1 }, { event: 1, dag: "other" }];
    await queueEra.load({
      events: numbered(1),
      runs: [
        { id: 1, at: 9, dag: "other" },
        { id: 2, at: 9 },
      ],
      queue,
    });
    const [one, other] = [await begun(queueEra), await begun(queueEra)];
    expect(await callRaw(one, "queue", 1, false)).toEqual({ linked: 1, consumed: 1 });
    expect(await callRaw(other, "queue", 2, false)).toEqual({ linked: 1, consumed: 1 });
  });

  // A skip scan that gave up at a long stretch of rows that it cannot see would lose events silently.
  test("a producer's uncommitted events hide none of an alias's committed ones", async () => {
    const events = [1, 2, 3].map((id) => ({ id, asset: id, aliases: [1] }));
    await windowEra.load({ references: [{ alias: 1 }], events, runs: twoRuns });
    const unseen = Array.from({ length: 3000 }, (_, index) => ({
      id: 10 + index,
      asset: 1 + (index % 3),
      at: index % 20,
    }));
    await insertState(await begun(windowEra), "3.3", { events: unseen });
    expect(await callAndCommit(windowEra.db, "window", 1, true)).toEqual({ linked: 3, consumed: 3 });
  });

  test("an open window link does not block a producer", async () => {
    await windowEra.load({ references, events: numbered(1), runs: twoRuns });
    await callRaw(await begun(windowEra), "window", 1, true);
    await windowEra.add({ events: numbered(2), queue: [{}] });
    expect(await windowEra.db.value("SELECT COUNT(*) FROM asset_dag_run_queue")).toBe(1);
  });

  test.each([
    { held: 1, linked: [1, 2] },
    { held: 2, linked: [1] },
  ])("queue row $held, held by another, is neither waited for nor deleted", async ({ held, linked }) => {
    await queueEra.load({ events: numbered(1, 2), runs: twoRuns, queue: queued(1, 2) });
    const holder = await begun(queueEra);
    const row = "FROM asset_dag_run_queue WHERE target_dag_id = 'consumer' AND asset_event_id = ?";
    await holder.query(`SELECT * ${row} FOR UPDATE`, [held]);
    await callAndCommit(queueEra.db, "queue", 1, false);
    expect([await queueEra.links(1), await queueEra.queue()]).toEqual([linked, [held]]);

    await holder.query("ROLLBACK");
    await callAndCommit(queueEra.db, "queue", 2, false);
    expect([[...linked, ...(await queueEra.links(2))], await queueEra.queue()]).toEqual([[1, 2], []]);
  });

  /** Stops a queue call inside its insert, at the foreign-key check of event 3. */
  async function pausedInInsert() {
    await queueEra.load({ references, events: numbered(1, 3), runs: twoRuns, queue: queued(1, 3) });
    const [brake, linker] = [await begun(queueEra), await begun(queueEra)];
    await brake.query("SELECT id FROM asset_event WHERE id = 3 FOR UPDATE");
    const call = outcomeOf(callRaw(linker, "queue", 1, true));
    const [linkerId] = await untilBlocked(queueEra);
    return { brake, linker, linkerId, call };
  }

  test("an event with a lower id that is queued between the insert and the delete stays queued", async () => {
    const { brake, linker, call } = await pausedInInsert();
    const produced = insertState(await session(queueEra), "3.4", { events: numbered(2), queue: queued(2) });
    // On MySQL the queue's foreign key waits for the Dag's row, as it does behind Airflow's scheduler.
    await (engine === "postgres" ? produced : untilBlocked(queueEra, 2));
    await brake.query("ROLLBACK");
    expect(await call).toEqual({ linked: 2, consumed: 2 });
    await linker.query("COMMIT");
    await produced;
    expect([await queueEra.links(1), await queueEra.queue()]).toEqual([[1, 3], [2]]);
  });

  test("a cancelled call writes nothing", async () => {
    const { linker, linkerId, call } = await pausedInInsert();
    await queueEra.db.query(
      engine === "mysql" ? `KILL QUERY ${linkerId}` : `SELECT pg_cancel_backend(${linkerId})`,
    );
    expect(await call).toBeInstanceOf(Error);
    await linker.query("COMMIT");
    expect([await queueEra.links(1), await queueEra.queue()]).toEqual([[], [1, 3]]);
  });

  describe("a deadlock", () => {
    /** Links both runs. If `rival` is given, it crosses us on the second, and we are the victim. */
    async function linkBoth(database, query, rival?) {
      if (!rival) return [await linkWindow(database, 1, true), await linkWindow(database, 2, true)];
      await rival.begin();
      // PostgreSQL's victim is whoever checks first, and MySQL's whoever has written less.
      if (engine === "postgres") await rival.query("SET LOCAL deadlock_timeout = '1min'");
      if (engine === "postgres") await query("SET LOCAL deadlock_timeout = '10ms'");
      await insertState(rival, "3.3", {
        events: Array.from({ length: 100 }, (_, index) => ({ id: 100 + index })),
      });
      await rival.query("SELECT id FROM dag_run WHERE id = 2 FOR UPDATE");
      await linkWindow(database, 1, true);
      rival.finished = rival
        .query("SELECT id FROM dag_run WHERE id = 1 FOR UPDATE")
        .then(() => rival.query("ROLLBACK"));
      await untilBlocked(windowEra);
      return linkWindow(database, 2, true);
    }
    const deadlock = engine === "mysql" ? { errno: 1213 } : { code: "40P01" };

    test.each([
      { deadlocks: 2, attempts: 3, links: [1] },
      { deadlocks: Infinity, attempts: 5, links: [] },
    ])(
      "our own transaction, with $deadlocks deadlocks, is tried $attempts times",
      async ({ deadlocks, attempts, links }) => {
        await windowEra.load({ references, events: numbered(1), runs: twoRuns });
        const rival = Object.assign(await session(windowEra), { finished: undefined });
        let tried = 0;
        const outcome = await outcomeOf(
          transaction(windowEra.url, async (tx) => {
            await rival.finished;
            return linkBoth(tx, (sql) => tx.query(sql), ++tried <= deadlocks && rival);
          }),
        );
        await rival.finished;
        expect([tried, await windowEra.links(2)]).toEqual([attempts, links]);
        if (links.length === 0) expect(outcome).toMatchObject(deadlock);
      },
    );

    test("the caller's transaction gets the driver's own error", async () => {
      await windowEra.load({ references, events: numbered(1), runs: twoRuns });
      const [db, rival] = [
        await begun(windowEra),
        Object.assign(await session(windowEra), { finished: undefined }),
      ];
      await expect(linkBoth(db.driver, db.query, rival)).rejects.toMatchObject(deadlock);
      await db.query("ROLLBACK");
      await rival.finished;
    });
  });
}

// SQLite has one writer and one isolation level, so nothing can commit between a routine's statements.
function onSqlite() {
  test.each([
    ["on the same run", 1, { linked: 0, consumed: 2 }, [3]],
    ["on another run of the Dag", 2, { linked: 1, consumed: 1 }, []],
  ])("a second caller %s waits for the writer, then sees all that it wrote", async (_, run, counts, left) => {
    await queueEra.load({ events: numbered(1, 2), runs: twoRuns, queue: queued(1, 2) });
    const [first, second] = [await session(queueEra), await session(queueEra)];
    await first.begin();
    await callRaw(first, "queue", 1, false);
    const waiting = linkQueue(second.driver, run, false);
    await queueEra.db.query("PRAGMA busy_timeout = 0");
    await expect(queueEra.add({ events: numbered(3) })).rejects.toMatchObject({ code: "SQLITE_BUSY" });
    await insertState(first, "3.4", { events: numbered(3), queue: queued(3) });
    expect(second.driver.inTransaction).toBe(false);
    await first.query("COMMIT");
    expect([await waiting, await queueEra.queue()]).toEqual([counts, left]);
  });
}

describe(`on ${engine}`, engine === "sqlite" ? onSqlite : onServers);
