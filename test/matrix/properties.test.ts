import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dryRun, explain } from "../../src/index.js";
import { callAndCommit, callRaw, moveToNewYork } from "../support/callers.js";
import { session, useAirflow } from "../support/fixture.js";
import { DAG, iso } from "../support/state.js";
import { model, states, withLongPast } from "../support/model.js";

const RULES = [
  { rule: "window", shape: "3.3", args: fc.tuple(fc.boolean()), names: ["includeBacklog"] },
  { rule: "queue", shape: "3.4", args: fc.tuple(fc.boolean()), names: ["catchup"] },
  {
    rule: "unconsumed",
    shape: "3.1",
    args: fc.tuple(fc.boolean(), fc.constantFrom(0, 1800, 3600, 2 ** 31 - 1)),
    names: ["catchup", "lookbackSeconds"],
  },
] as const;

describe.each(RULES)("$rule, from a session in New York", ({ rule, shape, args, names }) => {
  const airflow = useAirflow(shape);

  test.each([
    { past: "short", drawn: states, numRuns: process.env.ASSET_LINK_TEST_FULL ? 600 : 72 },
    { past: "long", drawn: withLongPast(states), numRuns: 24 },
  ])(
    "with a $past past, the routine, the dry run and explain agree with the model",
    async ({ drawn, numRuns }) => {
      const db = await session(airflow);
      await moveToNewYork(db);
      let flagMattered = 0;
      const agrees = async (drawnState, values) => {
        // Before 3.4 a queue row names no event. These have the time of theirs.
        const rows = new Map(drawnState.queue.map((row) => [row.dag, row]));
        const timed = [...rows.values()].map((row) => ({
          ...row,
          asset: 1,
          at: drawnState.events[row.event - 1]?.at ?? 0,
        }));
        const state = rule === "queue" ? drawnState : { ...drawnState, queue: timed };
        await airflow.load(state);
        const answer = (flag) => model[rule](state, flag);
        const expected = answer(values[0]);
        if (answer(true).length !== answer(false).length) flagMattered++;

        const options = { rule, ...Object.fromEntries(names.map((name, index) => [name, values[index]])) };
        expect((await dryRun(db.driver, 1, options)).would_link).toBe(expected.length);
        const { reason } = await explain(db.driver, 1, 1, options);
        expect(reason === "not_linked_yet").toBe(expected.includes(1));

        const counts = await callAndCommit(db, rule, 1, ...values);
        expect(await airflow.links(1)).toEqual(expected);
        expect(counts).toEqual({ linked: expected.length, consumed: expected.length });
        if (rule === "queue") expect(await airflow.queue()).toEqual(model.queueLeft(state, expected));
      };
      await fc.assert(fc.asyncProperty(drawn, args, agrees), {
        seed: 20261101,
        numRuns,
        endOnFailure: true,
      });
      expect(flagMattered).toBeGreaterThan(numRuns / 12);
    },
  );
});

describe("what the plugin asks of 3.4's queue", () => {
  const airflow = useAirflow("3.4");
  const sorted = (json: string) =>
    JSON.parse(json).sort((a, b) => `${a}`.localeCompare(`${b}`, "en", { numeric: true }));

  test("queue_next and queue_glance agree with the model", async () => {
    const db = await session(airflow);
    await moveToNewYork(db);
    const agrees = async (drawn, catchup, lastQueuedId, howMany) => {
      const assetOf = (id) => Math.min(3, drawn.events[id - 1].asset);
      const state = { ...drawn, queue: drawn.queue.map((row) => ({ ...row, asset: assetOf(row.event) })) };
      await airflow.load(state);
      const next = await callRaw(db, "queue_next", DAG, catchup, lastQueuedId, howMany);
      const expected = model.queueNext(state, catchup, lastQueuedId, howMany);
      expect({ ...next, earliest: sorted(next.earliest), spent: sorted(next.spent) }).toEqual({
        ...expected,
        latest: expected.latest === undefined ? null : iso(expected.latest),
      });
      const { sample } = await callRaw(db, "queue_glance", 2 ** 31 - 1);
      expect(sorted(sample)).toEqual(sorted(JSON.stringify(model.queueSample(state))));
    };
    const [lastQueuedId, howMany] = [fc.integer({ min: 4, max: 9 }), fc.integer({ min: 0, max: 3 })];
    await fc.assert(fc.asyncProperty(states, fc.boolean(), lastQueuedId, howMany, agrees), {
      seed: 20261225,
      numRuns: 60,
      endOnFailure: true,
    });
  });
});
