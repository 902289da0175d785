import { describe, expect, onTestFinished, test } from "vitest";
import { linkQueue, queueRunAfter, transaction } from "../../src/index.js";
import { CALLERS, callRaw, moveToNewYork } from "../support/callers.js";
import { engine } from "../support/context.js";
import { session, useAirflow } from "../support/fixture.js";
import { DAG, numbered, queued, utc } from "../support/state.js";

const airflow = useAirflow("3.4");

describe.each(CALLERS)("through $via", ({ call }) => {
  test("it takes what is queued, off the schedule too, and deletes only this Dag's spent rows", async () => {
    await airflow.load({
      events: numbered(1, 2, 3, 9),
      runs: [
        { id: 1, at: 5 },
        { id: 2, at: 1, type: "manual", events: [1] },
        { id: 3, at: 2, dag: "Consumer", events: [2] },
      ],
      queue: [...queued(1, 2, 9), { event: 2, dag: "Consumer" }],
    });
    await call(airflow.db, "queue", 1, false);
    expect(await airflow.links(1)).toEqual([2]);
    expect(await airflow.queue()).toEqual([9]);
    expect(await airflow.queue("Consumer")).toEqual([2]);
  });

  test("an asset-gated run takes events later than its run_after", async () => {
    await airflow.load({
      dags: { [DAG]: { timetable_asset_gated: true } },
      events: numbered(1, 9),
      runs: [{ id: 1, at: 5, type: "scheduled" }],
      queue: queued(1, 9),
    });
    expect(await call(airflow.db, "queue", 1, false)).toEqual({ linked: 2, consumed: 2 });
    expect(await airflow.queue()).toEqual([]);
  });
});

test("a call that fails in its delete leaves no links", async () => {
  await airflow.load({ events: numbered(1), runs: [{ id: 1, at: 5 }], queue: queued(1) });
  const { db } = airflow;
  await db.query(
    `CREATE TABLE pin (target_dag_id VARCHAR(250) ${engine === "mysql" ? "COLLATE utf8mb3_bin" : ""}, asset_event_id INTEGER,
        FOREIGN KEY (target_dag_id, asset_event_id) REFERENCES asset_dag_run_queue (target_dag_id, asset_event_id))`,
  );
  onTestFinished(() => db.query("DROP TABLE pin"));
  await db.insert("pin", [{ target_dag_id: DAG, asset_event_id: 1 }]);
  await db.begin();
  await airflow.add({ events: numbered(2) });
  await expect(linkQueue(db.driver, 1, false)).rejects.toThrow(/foreign key/i);
  await db.query("COMMIT");
  expect(await airflow.links(1)).toEqual([]);
  expect(await db.value("SELECT COUNT(*) FROM asset_event")).toBe(2);
});

describe("queue_run_after", () => {
  const state = {
    references: [{ asset: 1 }],
    events: [
      { id: 1, at: 5400.000001 },
      { id: 2, at: 1800 },
      { id: 3, at: 6000 },
      { id: 4, at: 7000 },
    ],
    runs: [{ id: 9, at: 0, events: [4] }],
    queue: [...queued(1, 2, 4), { event: 3, dag: "Consumer" }],
  };
  const text = (at) => utc(at) + (engine === "sqlite" ? "" : "+00:00");

  test("gives the latest unconsumed candidate, in UTC from any zone", async () => {
    await airflow.load(state);
    const db = await session(airflow);
    await moveToNewYork(db);
    expect(await callRaw(db, "queue_run_after", DAG, false)).toEqual({
      run_after: text(5400.000001),
      event_id: 1,
    });
    expect(await queueRunAfter(db.driver, DAG, true)).toEqual({ run_after: text(6000), event_id: 3 });
  });

  test.each(["other", "no such Dag", "'; DROP TABLE dag; -- \\"])("gives nothing for %s", async (dag) => {
    await airflow.load(state);
    expect(await queueRunAfter(airflow.url, dag, true)).toBeNull();
  });

  test.skipIf(engine === "sqlite")(
    "leaves out, as queue will, the newest row if another holds it",
    async () => {
      await airflow.load({ events: numbered(1, 2), queue: queued(1, 2) });
      const [holder, reader] = [await session(airflow), await session(airflow)];
      await holder.begin();
      await holder.query(
        "SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = ? AND asset_event_id = 2 FOR UPDATE",
        [DAG],
      );
      expect(await queueRunAfter(airflow.url, DAG, false)).toEqual({ run_after: text(1), event_id: 1 });
      // A caller that may not lock cannot tell.
      await reader.query("START TRANSACTION READ ONLY");
      expect(await queueRunAfter(reader.driver, DAG, false)).toEqual({ run_after: text(2), event_id: 2 });
    },
  );

  test.runIf(engine === "postgres")("keeps no lock", async () => {
    await airflow.load({ events: numbered(1, 2), queue: queued(1, 2) });
    const [reader, other] = [await session(airflow), await session(airflow)];
    await reader.begin();
    await queueRunAfter(reader.driver, DAG, false);
    expect(await other.query("SELECT 1 FROM asset_dag_run_queue FOR UPDATE SKIP LOCKED")).toHaveLength(2);
  });

  test("its answer makes a run that takes the whole queue", async () => {
    await airflow.load(state);
    const counts = await transaction(airflow.url, async (tx) => {
      const { event_id } = await queueRunAfter(tx, DAG, false);
      await tx.query(
        `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after)
         SELECT 1, :dag, 'batch', 'asset_triggered', timestamp FROM asset_event WHERE id = :event_id`,
        { dag: DAG, event_id },
      );
      return linkQueue(tx, 1, false);
    });
    expect(counts).toEqual({ linked: 2, consumed: 2 });
    expect(await airflow.queue()).toEqual([]);
  });
});
