// Commands behind a lock that is never freed, and commands whose own work is too slow.
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import * as wrapper from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { engine } from "../support/context.js";
import { session, useAirflow } from "../support/fixture.js";
import { audit, dismiss, requeue } from "../support/inspection.js";
import { lockLinks, outcomeOf } from "../support/locks.js";
import { startRelay } from "../support/relay.js";
import { addSlowTriggers, slowDown, WRITTEN_TABLES } from "../support/slow-writes.js";
import { DAG, numbered, queued } from "../support/state.js";
import { waitFor } from "../support/wait.js";

const airflow = useAirflow("3.3");
const BURST = {
  references: [{ asset: 1 }],
  events: numbered(1, 2),
  runs: [{ id: 1, at: 1, created: 3, events: [1] }],
};

async function lock(dagId: string) {
  const holder = await session(airflow);
  await holder.begin();
  await holder.query("UPDATE dag SET is_stale = FALSE WHERE dag_id = ?", [dagId]);
  return () => holder.query("ROLLBACK");
}

test("requeue gives up at the timeout, and leaves a lent connection its own limit", async () => {
  await airflow.load(BURST);
  const lent = await session(airflow);
  const limit = () =>
    lent.value(
      {
        postgres: "SHOW lock_timeout",
        mysql: "SELECT @@innodb_lock_wait_timeout",
        sqlite: "PRAGMA busy_timeout",
      }[engine],
    );
  const before = await limit();
  await lock(DAG);
  if (engine !== "sqlite") await lent.begin();
  // MySQL counts a wait in whole seconds, so here the limit on the whole transaction comes first.
  await expect(requeue(lent.driver, { dagId: DAG }, { timeoutSeconds: 1 })).rejects.toThrow(
    engine === "mysql" ? /^AL010: / : /^AL010: .* lock/,
  );
  expect(await limit()).toBe(before);
});

test.runIf(engine !== "sqlite")(
  "requeue of all Dags says how far it got, and a second run does the rest",
  async () => {
    const dags = ["Consumer", DAG, "other"];
    await airflow.load({
      events: BURST.events,
      references: dags.map((dag) => ({ asset: 1, dag })),
      runs: dags.map((dag, index) => ({ ...BURST.runs[0], id: index + 1, dag })),
    });
    const free = await lock(DAG);
    await expect(requeue(airflow.url, { all: true }, { timeoutSeconds: 1 })).rejects.toMatchObject({
      code: "AL010",
      message: expect.stringContaining(
        "Done: Consumer. Not done: consumer, other. It is safe to run it again.",
      ),
      done: ["Consumer"],
    });
    await free();
    expect((await requeue(airflow.url, { all: true })).dags.map(({ dag_id }) => dag_id)).toEqual([
      DAG,
      "other",
    ]);
  },
);

test.runIf(engine !== "sqlite")("the audit gives up at the timeout", async () => {
  await lockLinks(airflow);
  await expect(audit(airflow.url, { timeoutSeconds: 0.2 })).rejects.toMatchObject({ code: "AL010" });
});

describe("a write that is too slow", () => {
  const slow = useAirflow("3.4");
  // On a server, each row is written within the limit, and all of them outlast the test.
  const [EVENTS, SLOWNESS] = [600, engine === "sqlite" ? 10_000 : 0.25];
  const LIMIT = { timeoutSeconds: engine === "sqlite" ? 0.1 : 0.4 };
  const eventIds = Array.from({ length: EVENTS }, (_, index) => index + 1);
  const all = { dagId: DAG, eventIds };
  const rowCounts = async (db = slow.db) => {
    const counts = WRITTEN_TABLES.map((table) => `(SELECT COUNT(*) FROM ${table}) AS ${table}`);
    return db.query(`SELECT ${counts.join()}`);
  };

  beforeAll(() => addSlowTriggers(slow));
  beforeEach(async () => {
    await slow.add({ references: [{ asset: 1, at: "2025-01-01 00:00:00.000000" }] });
    await addEvents(slow.db, { count: EVENTS });
  });

  test.each([
    { name: "dismiss", write: () => dismiss(slow.url, all, LIMIT) },
    {
      name: "dismiss --undo",
      prepare: () => dismiss(slow.url, all),
      write: () => dismiss(slow.url, all, { ...LIMIT, undo: true }),
    },
    { name: "requeue", write: () => requeue(slow.url, all, LIMIT) },
    {
      name: "link",
      prepare: () => slow.add({ runs: [{ id: 1, at: 1 }], queue: queued(...eventIds) }),
      write: () => wrapper.link(slow.url, 1, LIMIT),
    },
  ])("ends $name with nothing written", async ({ prepare, write }) => {
    await prepare?.();
    const before = await rowCounts();
    await slowDown(slow, SLOWNESS);
    await expect(write()).rejects.toThrow(/^AL010: .* timed out/);
    expect(await rowCounts()).toEqual(before);
  });

  test("leaves the caller's transaction and settings as they were", async () => {
    const lent = await session(slow);
    const settings = () =>
      lent.query(
        {
          postgres: "SELECT name, setting FROM pg_settings WHERE name LIKE '%timeout'",
          mysql: `SELECT @@innodb_lock_wait_timeout, @@lock_wait_timeout, @@max_execution_time, RELEASE_ALL_LOCKS()`,
          sqlite: "SELECT * FROM pragma_busy_timeout, pragma_cache_size",
        }[engine],
      );
    const usual = await settings();
    await lent.begin();
    await wrapper.dismiss(lent.driver, { dagId: DAG, eventIds: [1] }, { timeoutSeconds: 30 });
    expect(await settings()).toEqual(usual);
    await lent.query(`INSERT INTO slowness VALUES (${SLOWNESS})`);
    const before = await rowCounts(lent);
    await expect(wrapper.requeue(lent.driver, all, LIMIT)).rejects.toMatchObject({ code: "AL010" });
    expect([await rowCounts(lent), await settings()]).toEqual([before, usual]);
    expect(await lent.column("SELECT amount FROM slowness")).toEqual([SLOWNESS]);
  });

  describe.runIf(engine !== "sqlite")("frees the Dag's row", () => {
    const isFree = async () =>
      (await slow.db.query("SELECT 1 FROM dag WHERE dag_id = ? FOR UPDATE SKIP LOCKED", [DAG])).length > 0;
    const untilFree = () => waitFor("the Dag's row to be freed", isFree, 20);

    async function start(write: typeof dismiss | typeof requeue) {
      const relay = await startRelay(slow.url);
      onTestFinished(() => relay.stop());
      await slowDown(slow, SLOWNESS);
      const outcome = outcomeOf(write(relay.url, all, { timeoutSeconds: 1 }));
      await waitFor("the Dag's row to be taken", async () => !(await isFree()), 20);
      return { relay, outcome };
    }

    test("when its client dies in the middle of a statement", async () => {
      const before = await rowCounts();
      const { relay, outcome } = await start(dismiss);
      relay.cut();
      await untilFree();
      expect([await outcome, await rowCounts()]).toEqual([expect.any(Error), before]);
    });

    test("when its client hangs between two statements", async () => {
      const before = await rowCounts();
      const { relay, outcome } = await start(requeue);
      const freed = untilFree();
      relay.before(/[^]/, () => outcomeOf(freed));
      await freed;
      expect([await outcome, await rowCounts()]).toMatchObject([{ code: "AL010" }, before]);
    });
  });
});
