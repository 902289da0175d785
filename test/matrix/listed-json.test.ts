// test/airflow/listing compares the rendering with real releases' own.
import { describe, expect, test } from "vitest";
import { addEvents } from "../support/bulk.js";
import { callRaw, moveToNewYork } from "../support/callers.js";
import { session, useAirflow } from "../support/fixture.js";
import { DAG, numbered } from "../support/state.js";

describe.each(["3.1", "3.4"])("on Airflow %s", (shape) => {
  const airflow = useAirflow(shape);

  async function list(ids: number[], { restApi = false, triggering = false } = {}) {
    const db = await session(airflow);
    await moveToNewYork(db);
    const page = await callRaw(db, "listed_json", JSON.stringify(ids), restApi, false, triggering);
    return { ...page, events: page.events && JSON.parse(page.events) };
  }

  test("an event has each API's fields, in any time zone, and only on 3.4 may a run have no start", async () => {
    await airflow.add({
      events: numbered(1),
      runs: [{ id: 1, at: 1, created: 2, state: "queued", events: [1] }],
    });
    const asset = { name: "a1", uri: "s3://a1", group: "asset" };
    const run = { run_id: "run-1", dag_id: DAG, state: "queued", logical_date: null, end_date: null };
    const shared = {
      id: 1,
      extra: {},
      source_task_id: null,
      source_dag_id: null,
      source_run_id: null,
      source_map_index: -1,
      timestamp: "2026-11-01T05:00:01Z",
      created_dagruns: [
        {
          ...run,
          start_date: shape === "3.4" ? null : "2026-11-01T05:00:02Z",
          data_interval_start: null,
          data_interval_end: null,
        },
      ],
    };
    expect((await list([1])).events).toEqual([{ ...shared, asset: { ...asset, extra: {} } }]);
    expect((await list([1], { restApi: true })).events).toEqual([
      { ...shared, ...asset, asset_id: 1, ...(shape === "3.4" && { source_task_instance_id: null }) },
    ]);
  });

  test("they come in the order asked for, without those that are gone", async () => {
    await airflow.add({ events: numbered(1, 2, 3) });
    expect(await list([3, 9, 1, 2, 8])).toMatchObject({
      events: [{ id: 3 }, { id: 1 }, { id: 2 }],
      event_count: 3,
      ids_done: 5,
    });
    expect(await list([])).toEqual({ events: [], event_count: 0, ids_done: 0 });
  });

  test("a page ends with the event that passes a million bytes", async () => {
    await addEvents(airflow.db, { count: 5, payloadBytes: 400_000 });
    expect(await list([5, 9, 4, 3, 2, 1])).toMatchObject({ event_count: 3, ids_done: 4 });
  });

  test("only a run's newest event has triggered it, whichever page has that", async () => {
    await airflow.add({
      events: [
        { id: 1, at: 1 },
        { id: 2, at: 7 },
        { id: 3, at: 7 },
        { id: 4, at: 4 },
      ],
      runs: [
        { id: 1, at: 8, events: [1, 2, 3, 4] },
        { id: 2, at: 8, events: [1], dag: "other" },
      ],
    });
    for (const pages of [
      [[1, 2, 3, 4]],
      [[1], [2], [3], [4]],
      [
        [1, 4],
        [2, 3],
      ],
    ]) {
      const triggers = [];
      for (const ids of pages)
        for (const { id, created_dagruns } of (await list(ids, { restApi: true, triggering: true })).events)
          triggers.push(
            ...created_dagruns.filter((run) => run.triggering).map((run) => `${id} ${run.run_id}`),
          );
      expect(triggers).toEqual(["1 run-2", "3 run-1"]);
    }
  });
});
