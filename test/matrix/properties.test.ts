import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dryRun, explain } from "../../src/index.js";
import { callAndCommit, moveToNewYork } from "../support/callers.js";
import { session, useAirflow } from "../support/fixture.js";
import { model, states } from "../support/model.js";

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

  test("the routine, the dry run and explain agree with the model", async () => {
    const db = await session(airflow);
    await moveToNewYork(db);
    let flagMattered = 0;
    const agrees = async (state, values) => {
      await airflow.load(rule === "queue" ? state : { ...state, queue: [] });
      const answer = (flag) => model[rule](state, flag, values[1]);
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
    await fc.assert(fc.asyncProperty(states, args, agrees), {
      seed: 20261101,
      numRuns: 120,
      endOnFailure: true,
    });
    expect(flagMattered).toBeGreaterThan(10);
  });
});
