import { describe, expect, test } from "vitest";
import { events, explain } from "../support/inspection.js";
import { useAirflow } from "../support/fixture.js";
import { iso, numbered, queued } from "../support/state.js";

const windowEra = useAirflow("3.2", { install: false });
const queueEra = useAirflow("3.4", { install: false });

async function verdicts(airflow, run: number, ids: number[], options = {}) {
  const answers = [];
  for (const id of ids) answers.push(await explain(airflow.db.driver, run, id, options));
  return Object.fromEntries(answers.map(({ event_id, route, reason }) => [event_id, `${route} ${reason}`]));
}

describe("explain", () => {
  const STATE = {
    references: [
      { asset: 1, at: 1 },
      { alias: 1, at: 1 },
      { uri: 2, at: 1 },
    ],
    events: [
      ...numbered(1, 2, 3, 4, 9),
      { id: 5, asset: 3, aliases: [1] },
      { id: 6, asset: 2 },
      { id: 7, asset: 3 },
    ],
    runs: [
      { id: 1, at: 8, events: [3, 5] },
      { id: 2, at: 2, events: [2] },
      { id: 3, at: 8, type: "manual" },
    ],
  };

  test("names the route or the bound, under the window rule", async () => {
    await windowEra.load(STATE);
    expect(await verdicts(windowEra, 1, [2, 3, 4, 5, 6, 7, 9])).toEqual({
      2: "direct before_previous_run",
      3: "direct linked",
      4: "direct missed",
      5: "alias linked",
      6: "reference reference_ignored",
      7: "null not_subscribed",
      9: "direct after_run",
    });
    expect(await verdicts(windowEra, 2, [1], { includeBacklog: false })).toEqual({
      1: "direct before_subscription",
    });
    expect(await verdicts(windowEra, 3, [3])).toEqual({ 3: "direct run_takes_no_events" });
    const bounds = { timestamp: iso(2), later_than: iso(2), no_later_than: iso(8) };
    expect(await explain(windowEra.url, 1, 2)).toMatchObject({
      linked: false,
      other_dag_run_id: 2,
      ...bounds,
    });
    await expect(explain(windowEra.url, 1, 404)).rejects.toMatchObject({ code: "AL001" });
  });

  test("under the unconsumed rule", async () => {
    await windowEra.load(STATE);
    expect(await verdicts(windowEra, 1, [1, 2, 6], { rule: "unconsumed" })).toEqual({
      1: "direct before_previous_run",
      2: "direct consumed_by_another_run",
      6: "reference missed",
    });
  });

  test("under the queue rule", async () => {
    await queueEra.load({ ...STATE, queue: queued(2, 7, 9) });
    expect(await verdicts(queueEra, 1, [2, 3, 4, 7, 9])).toEqual({
      2: "queue consumed_by_another_run",
      3: "queue linked",
      4: "direct not_queued",
      7: "queue missed",
      9: "queue after_run",
    });
  });

  test("under the partition rule", async () => {
    await queueEra.load({
      events: numbered(1, 2),
      runs: [{ id: 1, at: 9, key: "k" }],
      partitions: [{ id: 1, events: [1] }],
    });
    expect(await verdicts(queueEra, 1, [1, 2])).toEqual({
      1: "partition not_linked_yet",
      2: "null not_in_partition",
    });
  });
});

test("events come by timestamp, then id, and leaving the loop early frees the connection", async () => {
  const state = {
    events: [
      { id: 10, at: 2 },
      { id: 11, at: 1.000001, asset: 4 },
      { id: 12, at: 2 },
    ],
  };
  await windowEra.load({ ...state, runs: [{ id: 1, at: 2, events: [10, 11, 12] }] });
  for await (const first of events(windowEra.db.driver, 1)) {
    expect(first).toMatchObject({ id: 11, timestamp: iso(1.000001), asset_id: 4, asset_name: null });
    break;
  }
  const ids = [];
  for await (const { id } of events(windowEra.db.driver, 1)) ids.push(id);
  expect(ids).toEqual([11, 10, 12]);
});
