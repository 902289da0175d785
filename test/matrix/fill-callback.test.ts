// test/airflow/callbacks compares the filled rows with real releases' own.
import { describe, expect, test } from "vitest";
import { addEvents } from "../support/bulk.js";
import { callAndCommit, callRaw } from "../support/callers.js";
import { addCallback, callbacksOf, PLACEHOLDER } from "../support/callbacks.js";
import { engine } from "../support/context.js";
import { useAirflow } from "../support/fixture.js";
import { numbered } from "../support/state.js";

describe.each(["3.1", "3.3"])("on Airflow %s", (shape) => {
  const airflow = useAirflow(shape);
  const { routine, table, column, id } = callbacksOf(shape);
  const fill = (placeholder = PLACEHOLDER) => callAndCommit(airflow.db, routine, id, 1, placeholder, true);
  const stored = async () => {
    const value = await airflow.db.value(
      `SELECT CAST(${column} AS ${engine === "mysql" ? "CHAR" : "TEXT"}) FROM ${table}`,
    );
    return JSON.parse(value).request;
  };
  async function load(events: number[]) {
    await airflow.add({ runs: [{ id: 1, at: 9, events }] });
    await addCallback(airflow.db, shape);
  }

  test.each([[[]], [[1, 3]]])("the request gets the events %j as a task would, once", async (events) => {
    await airflow.add({ events: [...numbered(1, 2), { id: 3, aliases: [1], key: 'k"é' }] });
    await airflow.db.query("UPDATE asset_event SET extra = ?", [
      JSON.stringify({ text: 'a"\\\n😀', end: '"' }),
    ]);
    await load(events);
    expect(await fill()).toEqual({ outcome: "filled", event_count: events.length });
    const page = await callRaw(airflow.db, "events_json", 1, 0, 10, true);
    expect(JSON.parse(await stored())).toEqual(JSON.parse(page.events));
    await expect(fill()).rejects.toMatchObject({ code: "AL001" });
  });

  test("an event that Airflow would not pass on as it is leaves the row alone", async () => {
    await airflow.add({ events: numbered(1, 2) }).then(() => load([1, 2]));
    await airflow.db.query("UPDATE asset_event SET extra = '[]' WHERE id = 2");
    expect([await fill(), await stored()]).toEqual([
      { outcome: "not_renderable", event_count: 2 },
      expect.stringContaining(PLACEHOLDER),
    ]);
  });

  // Only the first would fit, were it not escaped.
  const TOO_LARGE = {
    mysql: [
      [40, 1e6, '"'],
      [70, 1e6, "x"],
      [140, 1e6, "x"],
      [1, 12e6, "\u0001"],
    ],
    postgres: [[27, 1e7, "x"]],
    sqlite: [],
  };
  for (const [count, characters, character] of shape === "3.3" ? TOO_LARGE[engine] : [])
    test(`${count} events of ${characters} times ${JSON.stringify(character)} are too large, and leave the row alone`, async () => {
      await addEvents(airflow.db, { count });
      const build = engine === "mysql" ? "JSON_OBJECT" : "json_build_object";
      await airflow.db.query(`UPDATE asset_event SET extra = ${build}('p', REPEAT(?, ${characters}))`, [
        character,
      ]);
      await load(Array.from({ length: count }, (_, place) => place + 1));
      expect([await fill(), await stored()]).toEqual([
        { outcome: "too_large", event_count: count },
        expect.stringContaining(PLACEHOLDER),
      ]);
    });

  test("wrong arguments are refused, and so is the other releases' routine", async () => {
    await load([]);
    await expect(fill("")).rejects.toMatchObject({ code: "AL002" });
    await expect(fill("another")).rejects.toMatchObject({ code: "AL001" });
    const other = callbacksOf(shape === "3.1" ? "3.3" : "3.1");
    await expect(callAndCommit(airflow.db, other.routine, other.id, 1, "p", true)).rejects.toMatchObject({
      code: "AL003",
    });
  });
});
