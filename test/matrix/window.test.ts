import { describe, expect, test } from "vitest";
import { secondsIn, series } from "../support/bulk.js";
import { CALLERS, callAndCommit, moveToNewYork } from "../support/callers.js";
import { engine } from "../support/context.js";
import { freshAirflow, session, useAirflow } from "../support/fixture.js";
import { recordedCases } from "../support/recorded-cases.js";
import { numbered } from "../support/state.js";

const airflow = useAirflow("3.1");

describe.each(CALLERS)("through $via", ({ call }) => {
  test.each(["UTC", "New York"])("every recorded case, from a session in %s", async (zone) => {
    const db = await session(airflow);
    if (zone !== "UTC") await moveToNewYork(db);
    expect(recordedCases).toHaveLength(60);
    for (const { name, state, expected } of recordedCases) {
      await airflow.load(state);
      const counts = await call(db, "window", 1, true);
      expect(await airflow.links(1), name).toEqual(expected);
      expect(counts, name).toEqual({ linked: expected.length, consumed: expected.length });
    }
  });

  test.each([
    [
      "the earliest direct reference, exclusive",
      [
        { asset: 1, at: 2 },
        { asset: 2, at: 3 },
      ],
      [],
      [3, 4],
    ],
    ["nowhere for an alias-only Dag", [{ alias: 1, at: 2 }], [], [1, 2, 3, 4]],
    [
      "the previous run, even one older than the reference",
      [{ asset: 1, at: 3 }],
      [{ id: 2, at: 1 }],
      [2, 3, 4],
    ],
  ])("without the backlog, the window opens at %s", async (_, references, earlier, expected) => {
    const events = [1, 2, 3, 4].map((id) => ({ id, aliases: [1] }));
    await airflow.load({ references, events, runs: [{ id: 1, at: 4 }, ...earlier] });
    await call(airflow.db, "window", 1, false);
    expect(await airflow.links(1)).toEqual(expected);
  });

  test("a Dag with over a thousand runs finds the same previous run", async () => {
    const decoys = [
      { id: 3, at: 3, type: "manual" },
      { id: 4, at: 3, dag: "Consumer" },
      { id: 5, at: 4 },
      { id: 6, at: 9 },
    ];
    const runs = [{ id: 1, at: 4 }, { id: 2, at: 2 }, ...decoys];
    await airflow.load({ references: [{ asset: 1 }], events: numbered(1, 2, 3, 4, 5), runs });
    await airflow.db.query(
      `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after)
       SELECT 100 + n, 'consumer', n, 'asset_triggered', ${secondsIn(engine, "n")} FROM ${series(engine, 1100)}`,
    );
    await call(airflow.db, "window", 1, true);
    expect(await airflow.links(1)).toEqual([3, 4]);
  });

  test("the queue is left to the caller", async () => {
    await airflow.load({
      references: [{ asset: 1 }],
      events: numbered(1),
      runs: [{ id: 1, at: 1 }],
      queue: [{}],
    });
    await call(airflow.db, "window", 1, true);
    expect(await airflow.db.value("SELECT COUNT(*) FROM asset_dag_run_queue")).toBe(1);
  });
});

test("an alias's events are found on any asset id, however sparse", async () => {
  const assets = [1, 7, 8, 9, 16, 17, 25, 1000, 2 ** 31 - 1];
  const events = assets.map((asset, index) => ({ id: index + 1, asset, aliases: [1] }));
  await airflow.load({ references: [{ alias: 1 }], events, runs: [{ id: 1, at: 99 }] });
  expect(await callAndCommit(airflow.db, "window", 1, true)).toEqual({ linked: 9, consumed: 9 });
});

test.each(
  engine === "mysql" ? ["utf8mb3_bin", "utf8mb4_bin", "utf8mb3_general_ci", "latin1_bin"] : ["the usual"],
)("one session serves Dags with awkward names, with ids in %s collation", async (collation) => {
  const own = await freshAirflow("3.1");
  if (engine === "mysql") {
    await own.db.query("DELETE FROM dag");
    await own.db.query("SET foreign_key_checks = 0");
    for (const table of [
      "dag",
      "dag_run",
      "dag_schedule_asset_reference",
      "dag_schedule_asset_alias_reference",
    ]) {
      await own.db.query(`ALTER TABLE ${table} MODIFY dag_id VARCHAR(250) COLLATE ${collation} NOT NULL`);
    }
  }
  const dags = ["données", `"it's" \\ 100%`];
  await own.db.insert(
    "dag",
    dags.map((dag_id) => ({ dag_id })),
  );
  await own.add({
    references: dags.map((dag, index) => ({ dag, asset: index + 1 })),
    events: [{ id: 1 }, { id: 2, asset: 2 }],
    runs: dags.map((dag, index) => ({ dag, id: index + 1, at: 9 })),
  });
  for (const run of [1, 2]) await callAndCommit(own.db, "window", run, true);
  expect([await own.links(1), await own.links(2)]).toEqual([[1], [2]]);
});
