// test/airflow/large-runs compares the rendering with real releases' own.
import { describe, expect, test } from "vitest";
import { eventsJson } from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { callRaw, moveToNewYork } from "../support/callers.js";
import { engine } from "../support/context.js";
import { type Airflow, session, useAirflow } from "../support/fixture.js";
import { numbered } from "../support/state.js";

const runOf = (...events: number[]) => ({ id: 1, at: 0, events });

async function pagesOf({ db }: Airflow, maxEvents: number) {
  const pages = [await eventsJson(db.driver, 1, 0, maxEvents, true)];
  while (pages.at(-1).more) {
    pages.push(await eventsJson(db.driver, 1, pages.at(-1).last_event_id, maxEvents, true));
  }
  return pages;
}

describe.each(["3.1", "3.4"])("on Airflow %s", (shape) => {
  const airflow = useAirflow(shape);

  test("an event has the fields that a task gets, in any time zone", async () => {
    await airflow.add({
      events: [
        { id: 1, at: 3600.000001, aliases: [2], key: 'k"é' },
        { id: 2, at: 0, asset: 2 },
      ],
      runs: [runOf(1, 2)],
    });
    const extra = { text: 'a"\\\n😀', list: [1.5, null, { deep: true }] };
    await airflow.db.query("UPDATE asset SET name = ?, extra = ? WHERE id = 1", ['caf"é', '{"a": 1}']);
    await airflow.db.query(
      `UPDATE asset_event SET extra = ?, source_task_id = 't', source_dag_id = 'd', source_run_id = ?,
       source_map_index = NULL WHERE id = 1`,
      [JSON.stringify(extra), "r\\'"],
    );
    const db = await session(airflow);
    await moveToNewYork(db);
    const rendered = async (keys) => JSON.parse((await callRaw(db, "events_json", 1, 0, 10, keys)).events);

    const events = [
      {
        asset: { name: 'caf"é', uri: "s3://a1", extra: { a: 1 } },
        extra,
        source_task_id: "t",
        source_dag_id: "d",
        source_run_id: "r\\'",
        source_map_index: null,
        source_aliases: [{ name: "x2" }],
        timestamp: "2026-11-01T06:00:00.000001Z",
      },
      {
        asset: { name: "a2", uri: "s3://a2", extra: {} },
        extra: {},
        source_task_id: null,
        source_dag_id: null,
        source_run_id: null,
        source_map_index: -1,
        source_aliases: [],
        timestamp: "2026-11-01T05:00:00Z",
      },
    ];
    expect(await rendered(false)).toEqual(events);
    expect(await rendered(true)).toEqual([
      { ...events[0], partition_key: shape >= "3.2" ? 'k"é' : null },
      { ...events[1], partition_key: null },
    ]);
  });
});

describe("pages", () => {
  const airflow = useAirflow("3.3");
  const outline = ({ event_count, last_event_id, more }) => [event_count, last_event_id, more];

  test("a run with no events has an empty one", async () => {
    await airflow.add({ runs: [runOf()] });
    expect(await pagesOf(airflow, 10)).toEqual([
      { events: "[]", event_count: 0, last_event_id: null, more: false },
    ]);
  });

  test("hold each of the run's events once, in Airflow's order, and no other run's", async () => {
    await airflow.add({
      events: numbered(1, 2, 3, 4, 5, 6),
      runs: [runOf(5, 1, 4, 2), { id: 2, at: 1, events: [3, 4, 6] }],
    });
    const pages = await pagesOf(airflow, 2);
    expect(pages.map(outline)).toEqual([
      [2, 2, true],
      [2, 5, false],
    ]);
    const seconds = pages.flatMap(({ events }) => JSON.parse(events)).map((e) => e.timestamp.slice(17));
    expect(seconds).toEqual(["01Z", "02Z", ...(engine === "postgres" ? ["05Z", "04Z"] : ["04Z", "05Z"])]);
  });

  test.each([
    { payloadBytes: 400_000, counts: [3, 3, 1] },
    { payloadBytes: 1_100_000, counts: [1, 1, 1, 1, 1, 1, 1] },
  ])(
    "end with the event that passes a million bytes ($payloadBytes each)",
    async ({ payloadBytes, counts }) => {
      await addEvents(airflow.db, { count: 7, payloadBytes });
      await airflow.add({ runs: [runOf(1, 2, 3, 4, 5, 6, 7)] });
      const pages = await pagesOf(airflow, 10_000);
      expect(pages.map(({ events }) => JSON.parse(events).length)).toEqual(counts);
      expect(pages.map(({ event_count }) => event_count)).toEqual(counts);
    },
  );

  test.each([
    "asset_id = 99",
    "extra = 'null'",
    "extra = '[]'",
    ...(engine === "sqlite" ? [`extra = '{"n": NaN}'`, "timestamp = '2026-01-01 00:00:00+02:00'"] : []),
  ])("are NULL where an event has %s, and can be passed", async (fault) => {
    await airflow.add({ events: numbered(1, 2, 3, 4, 5), runs: [runOf(1, 2, 3, 4, 5)] });
    await airflow.db.query(`UPDATE asset_event SET ${fault} WHERE id = 3`);
    const pages = await pagesOf(airflow, 2);
    expect(pages.map(({ events }) => events && JSON.parse(events).length)).toEqual([2, null, 1]);
    expect(outline(pages[1])).toEqual([2, 4, true]);
  });

  test.runIf(engine === "mysql")(
    "are NULL, and not cut short, where an event outgrows a packet",
    async () => {
      await airflow.add({ events: numbered(1, 2), runs: [runOf(1, 2)] });
      // A control character takes one byte to store and six to write.
      const payload = "REPEAT(CHAR(1 USING utf8mb4), @@max_allowed_packet DIV 5)";
      await airflow.db.query(`UPDATE asset_event SET extra = JSON_OBJECT('p', ${payload}) WHERE id = 1`);
      expect((await pagesOf(airflow, 1)).map(({ events }) => events && JSON.parse(events).length)).toEqual([
        null,
        1,
      ]);
    },
  );

  test.each([
    [[9, 0, 1, true], "AL001"],
    [[null, 0, 1, true], "AL002"],
    [[1, null, 1, true], "AL002"],
    [[1, 0, null, true], "AL002"],
    [[1, 0, 0, true], "AL002"],
    [[1, 0, 10_001, true], "AL002"],
    [[1, 0, 1, null], "AL002"],
  ])("the arguments %j get %s", async (args, code) => {
    await airflow.add({ runs: [runOf()] });
    await expect(callRaw(airflow.db, "events_json", ...args)).rejects.toMatchObject({ code });
  });
});
