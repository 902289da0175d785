// What the audit takes for evidence, and the causes that it names. test/airflow/lost-events has the same on real releases.
import { deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { audit, explain } from "../support/inspection.js";
import { summarise } from "../support/findings.js";
import { useAirflow } from "../support/fixture.js";
import { DAG, numbered, queued } from "../support/state.js";

const [oldest, windowEra, queueEra] = ["3.0", "3.3", "3.4"].map((shape) => useAirflow(shape));
const references = [{ asset: 1 }];
const both = [{ asset: 1 }, { asset: 2 }];
/** A run that was made just after its one event. */
const ran = (id: number, event = id, more = {}) => ({
  id,
  at: event,
  created: event + 0.1,
  events: [event],
  ...more,
});
const others = (id: number, at: number) => ({ id, at, dag: "other", type: "scheduled" });

describe.each([
  ["3.0", oldest],
  ["3.3", windowEra],
])("on %s", (shape, airflow) => {
  const burst = { events: numbered(1, 2, 3), runs: [ran(1, 1, { created: 4 })] };
  const late = { events: numbered(1, 2, 3, 4) };
  test.each([
    ["a burst is stranded for certain", burst, ["stranded 2,3"]],
    [
      "but a later event may have started a run that was deleted",
      { ...burst, events: numbered(1, 2, 3, 5) },
      ["stranded? 2,3,5"],
    ],
    [
      "a cleared run's queued_at is no evidence",
      { events: numbered(1, 2), runs: [ran(1, 1, { cleared: 9 })] },
      ["stranded? 2"],
    ],
    [
      "a cleared run still has its created_at from 3.2 on",
      { ...burst, runs: [ran(1, 1, { created: 4, cleared: 9 })] },
      [shape === "3.0" ? "stranded? 2,3" : "stranded 2,3"],
    ],
    [
      "a late commit is skipped for certain",
      { ...late, runs: [ran(1), ran(2, 3), ran(3, 4)] },
      ["skipped 2"],
    ],
    [
      "but not where a run is missing before the window",
      { ...late, runs: [ran(1), ran(3), ran(4)] },
      ["skipped? 2"],
    ],
    ["nor where one is missing after it", { ...late, runs: [ran(1), ran(2, 3), ran(4)] }, ["skipped? 2"]],
    ["nor where the first runs are missing", { ...late, runs: [ran(3), ran(4)] }, ["skipped? 1,2"]],
    [
      "nor before the run that it queued",
      { events: numbered(1, 2, 3), runs: [ran(1), ran(2, 3)] },
      ["skipped? 2"],
    ],
    [
      "a run that went missing before the event, or long after it, raises no doubt",
      {
        events: [...late.events, { id: 5, at: 4000 }],
        runs: [
          others(3, 0),
          ran(4, 1),
          ran(5, 3),
          ran(6, 4),
          { id: 7, at: 4000, events: [5] },
          others(20, 5000),
        ],
      },
      ["skipped 2"],
    ],
    [
      "an AND Dag's other row does not cover an event",
      {
        references: both,
        events: [{ id: 1 }, { id: 2, asset: 2 }, { id: 3 }, { id: 5, asset: 2 }, { id: 6, asset: 2 }],
        runs: [{ id: 1, at: 2, created: 4, events: [1, 2] }],
        queue: [{ asset: 2, at: 5 }],
      },
      ["stranded 3"],
    ],
    [
      "and that row accounts for one trigger only",
      {
        ...burst,
        references: both,
        events: [...burst.events, { id: 5, asset: 2 }, { id: 6, asset: 2 }],
        queue: [{ asset: 2, at: 6 }],
      },
      ["stranded? 2,3"],
    ],
    [
      "Airflow 2's runs bound nothing",
      { ...burst, runs: [ran(1, 1, { at: 0, created: 4, name: "dataset_triggered__0" })] },
      ["stranded? 2,3 major_upgrade"],
    ],
    [
      "and the first run after them repeats their events",
      {
        events: numbered(1, 2),
        runs: [ran(1, 1, { at: 0, name: "dataset_triggered__0" }), ran(2, 2, { events: [1, 2] })],
      },
      ["doubled 1 major_upgrade"],
    ],
    [
      "an empty run is mended with its event, though an older one stays lost",
      {
        events: [{ id: 1, at: -9000 }, { id: 2, at: -8999 }, ...numbered(3, 4)],
        runs: [
          { id: 1, at: -8999, events: [2] },
          { id: 2, at: -8998 },
          ran(3, 4),
          { id: 4, at: 5 },
          { id: 5, at: 6, events: [3] },
        ],
      },
      ["empty_run 2", "skipped 1"],
    ],
  ])("%s", async (_, state, expected) => {
    await airflow.load({ references, ...state });
    expect(await summarise(airflow)).toEqual(expected);
  });

  test("--until hides no evidence", async () => {
    await airflow.load({ references, ...burst, events: numbered(1, 2, 3, 5) });
    expect(await summarise(airflow, { until: "2026-11-01T05:00:03" })).toEqual(["stranded? 2,3"]);
  });
});

describe("the audit and explain name the same cause", () => {
  const empty = { runs: [{ id: 1, at: 1 }] };
  const afterARun = (event) => ({
    references,
    events: [
      { id: 2, at: 0 },
      { id: 1, ...event },
    ],
    runs: [{ id: 1, at: 0, events: [2] }],
  });
  const teams = { [DAG]: "ours", other: "theirs" };
  test.each([
    ["reference_ignored", windowEra, { ...empty, references: [{ uri: 1 }], events: numbered(1) }, true],
    [
      "alias_ignored",
      oldest,
      { ...empty, references: [{ alias: 1 }], events: [{ id: 1, aliases: [1] }] },
      true,
    ],
    ["partition_key", queueEra, afterARun({ key: "k" }), false],
    [
      "no_partition_key",
      queueEra,
      { ...afterARun({}), dags: { [DAG]: { timetable_partitioned: true } } },
      true,
    ],
    ["team", queueEra, { ...afterARun({}), teams }, false],
    ["upgrade", queueEra, afterARun({ from: "other" }), false],
    [
      "major_upgrade",
      windowEra,
      { ...afterARun({}), runs: [{ id: 1, at: 0, created: 3, events: [2], name: "dataset_triggered__0" }] },
      false,
    ],
  ])("%s", async (cause, airflow, state, certain) => {
    await airflow.load(state);
    const { findings } = await audit(airflow.url, { kinds: ["stranded", "skipped"] });
    expect(findings).toMatchObject([{ event_ids: [1], cause, certain }]);
    const verdict = await explain(airflow.url, 1, 1);
    expect(verdict.cause).toBe(cause);
    expect(verdict.explanation).toContain(findings[0].advice.split(". ")[0]);
  });
});

test("explain names the run that has the event, whatever the reason", async () => {
  await windowEra.load({
    references,
    events: numbered(1, 2),
    runs: [ran(1), ran(2), { id: 3, at: 3, type: "manual" }],
  });
  for (const [run, event] of [
    [1, 2],
    [2, 1],
    [3, 1],
  ]) {
    expect((await explain(windowEra.url, run, event)).explanation).toContain(
      `Run ${event} (run-${event}) has it.`,
    );
  }
});

test("on 3.4, an event that the team filter kept, or that came to a draining Dag, is no finding", async () => {
  const state = { references, events: [{ id: 1, from: "other" }, { id: 2 }], runs: [ran(1, 2)] };
  await queueEra.load({ ...state, teams: { [DAG]: "ours", other: "theirs" } });
  expect(await summarise(queueEra)).toEqual([]);
  await queueEra.load({
    references,
    events: numbered(1, 2),
    queue: queued(1),
    dags: { [DAG]: { is_draining: true } },
  });
  expect(await summarise(queueEra)).toEqual([]);
});

describe("a partitioned Dag", () => {
  const state = {
    references,
    dags: { [DAG]: { timetable_partitioned: true } },
    events: [1, 2, 3, 4].map((id) => ({ id, key: `hour ${id}` })),
    runs: [{ id: 1, at: 3, key: "tuesday", events: [3] }],
    partitions: [
      { id: 1, key: "monday", events: [1, 2, 2] },
      { id: 3, key: "tuesday", events: [3], firedFor: 1 },
      { id: 4, key: "wednesday", events: [4] },
    ],
  };

  test("has a finding for a partition that a later one overtook, until its key has had a run", async () => {
    await windowEra.load(state);
    expect((await audit(windowEra.url)).findings).toMatchObject([
      { kind: "stuck_partition", partition_key: "monday", count: 2, certain: false },
    ]);
    await windowEra.add({
      events: [{ id: 5, key: "hour 1" }],
      runs: [{ id: 2, at: 5, key: "monday", events: [5] }],
      partitions: [{ id: 5, key: "monday", events: [5], firedFor: 2 }],
    });
    expect(await summarise(windowEra)).toEqual(["stuck_partition? 4"]);
  });

  test("and for an event that no partition has", async () => {
    await windowEra.load({ ...state, partitions: state.partitions.slice(1) });
    expect(await summarise(windowEra)).toEqual(["skipped? 1,2 unmapped_key"]);
  });
});

describe("before the upgrade to 3.4", () => {
  const foreseen = (airflow = windowEra) => summarise(airflow, { beforeUpgrade: true });

  test("events later than their queue row, or with none, would be dropped, on a paused Dag too", async () => {
    const state = {
      references: both,
      runs: [ran(1)],
      queue: [{ at: 2 }],
      dags: { [DAG]: { is_paused: true } },
    };
    await windowEra.load({ ...state, events: [...numbered(1, 2, 3, 4), { id: 5, at: 1.5, asset: 2 }] });
    expect([await summarise(windowEra), await foreseen()]).toEqual([
      [],
      ["dropped_by_upgrade 3,4", "dropped_by_upgrade? 5"],
    ]);
  });

  test("with catchup nothing is dropped, and the events of cleaned runs would be repeated", async () => {
    await windowEra.load({
      references: [{ asset: 1, at: 1.5 }],
      events: numbered(1, 2, 3, 4),
      runs: [ran(3)],
    });
    expect(await foreseen()).toEqual(["dropped_by_upgrade? 4"]);
    await windowEra.db.query(
      "INSERT INTO serialized_dag (dag_id, data, created_at) VALUES (?, ?, CURRENT_TIMESTAMP)",
      [DAG, '{"dag": {"catchup": true}}'],
    );
    expect(await foreseen()).toEqual(["repeated_by_upgrade? 1,2"]);
  });

  test("a compressed Dag's catchup counts too, and only for that Dag", async () => {
    await windowEra.load({ references: [{ asset: 1 }, { asset: 1, dag: "Consumer" }], events: numbered(1) });
    await windowEra.db.query(
      "INSERT INTO serialized_dag (dag_id, data_compressed, created_at) VALUES (?, ?, CURRENT_TIMESTAMP)",
      [DAG, deflateSync('{"dag": {"catchup": true}}')],
    );
    expect((await audit(windowEra.url, { beforeUpgrade: true })).findings).toMatchObject([
      { dag_id: "Consumer" },
    ]);
  });

  test("3.4 has nothing to foresee", async () => {
    await queueEra.load({ references, events: numbered(1) });
    expect(await foreseen(queueEra)).toEqual([]);
  });
});
