// What every routine promises, whatever its rule.
import { describe, expect, test } from "vitest";
import { CALLERS, callRaw, moveToNewYork, storedSteps } from "../support/callers.js";
import { engine } from "../support/context.js";
import { session, useAirflow } from "../support/fixture.js";
import { numbered, queued } from "../support/state.js";

const ROUTINES = [
  { rule: "window", shape: "3.2", args: [true] },
  { rule: "partition", shape: "3.2", args: [1] },
  { rule: "queue", shape: "3.4", args: [false] },
  { rule: "unconsumed", shape: "3.0", args: [true, 60] },
];

describe.each(ROUTINES)("$rule on Airflow $shape", ({ rule, shape, args }) => {
  const airflow = useAirflow(shape);
  const load = (run = {}) =>
    airflow.load({
      references: [{ asset: 1 }],
      events: numbered(1, 2),
      runs: [{ id: 1, at: 5, ...run }],
      queue: rule === "queue" ? queued(1, 2) : [],
      partitions: rule === "partition" ? [{ id: 1, events: [1, 2] }] : [],
    });

  describe.each(CALLERS)("through $via", ({ call }) => {
    const refusal = (code: string) => ({ code, message: expect.stringMatching(new RegExp(`^${code}: \\w`)) });

    test("a repeated call changes nothing, even with a new event in reach", async () => {
      await load();
      expect(await call(airflow.db, rule, 1, ...args)).toEqual({ linked: 2, consumed: 2 });
      await airflow.add({ events: numbered(3), queue: queued(3) });
      expect(await call(airflow.db, rule, 1, ...args)).toEqual({ linked: 0, consumed: 2 });
      expect(await airflow.links(1)).toEqual([1, 2]);
    });

    test("AL002 for a NULL in any position, before the run is looked for", async () => {
      for (const position of [404, ...args].keys()) {
        const values = [404, ...args].with(position, null);
        await expect(call(airflow.db, rule, ...values)).rejects.toMatchObject(refusal("AL002"));
      }
    });

    test.each([404, 0, -1, 2 ** 40])("AL001 for run %d", async (id) => {
      await load();
      await expect(call(airflow.db, rule, id, ...args)).rejects.toMatchObject(refusal("AL001"));
    });

    test.each(["manual", "scheduled"])("AL004 for a %s run, and nothing is written", async (type) => {
      await load({ type });
      await expect(call(airflow.db, rule, 1, ...args)).rejects.toMatchObject(refusal("AL004"));
      expect(await airflow.links(1)).toEqual([]);
    });

    if (shape >= "3.2" && rule !== "partition") {
      test("AL004 for a partitioned run", async () => {
        await load({ key: "k" });
        await expect(call(airflow.db, rule, 1, ...args)).rejects.toMatchObject(refusal("AL004"));
      });
    }

    if (rule === "queue" || rule === "unconsumed") {
      test("AL004 for a started run only if it is empty", async () => {
        await load({ started: 6 });
        await expect(call(airflow.db, rule, 1, ...args)).rejects.toMatchObject(refusal("AL004"));
        await load({ started: 6, events: [1] });
        expect(await call(airflow.db, rule, 1, ...args)).toEqual({ linked: 0, consumed: 1 });
      });
    }
  });

  test("the caller's rollback undoes it all", async () => {
    await load();
    await airflow.db.begin();
    expect(await callRaw(airflow.db, rule, 1, ...args)).toEqual({ linked: 2, consumed: 2 });
    await airflow.db.query("ROLLBACK");
    expect(await airflow.links(1)).toEqual([]);
    if (rule === "queue") expect(await airflow.queue()).toEqual([1, 2]);
  });

  if (engine === "sqlite") {
    test("every step starts with its verb, and no refusal comes after a write", async () => {
      const steps = await storedSteps(airflow.db, rule);
      for (const step of steps) expect(step).toMatch(/^(SELECT|INSERT|UPDATE|DELETE|REPLACE|CREATE TEMP) /);
      const lastRefusal = steps.findLastIndex((step) => step.includes("error_code"));
      expect(lastRefusal).toBeLessThan(steps.findIndex((step) => !step.startsWith("SELECT")));
    });

    test.each(["one", 1.5])("AL002 for the id %o", async (id) => {
      await expect(callRaw(airflow.db, rule, id, ...args)).rejects.toMatchObject({ code: "AL002" });
    });
  } else {
    test("session settings are as it found them", async () => {
      await load();
      const db = await session(airflow);
      await db.begin();
      await moveToNewYork(db);
      const settings = () =>
        db.query(engine === "postgres" ? "SHOW ALL" : "SELECT @@time_zone, @@sql_mode, @@autocommit");
      // Loading PL/pgSQL adds settings of its own.
      if (engine === "postgres") await db.query("DO 'BEGIN END'");
      const before = await settings();
      await callRaw(db, rule, 1, ...args);
      expect(await settings()).toEqual(before);
      await db.query("ROLLBACK");
    });
  }

  if (engine === "mysql") {
    test("AL005 outside a transaction, before the run is looked for, with a number for each code", async () => {
      await expect(callRaw(airflow.db, rule, 404, ...args)).rejects.toMatchObject({
        code: "AL005",
        errno: 45005,
      });
      await expect(callRaw(airflow.db, rule, null, ...args)).rejects.toMatchObject({ errno: 45002 });
      const db = await session(airflow);
      await db.query("SET autocommit = 0");
      await expect(callRaw(db, rule, 404, ...args)).rejects.toMatchObject({ errno: 45001 });
    });

    test("it raises no warning", async () => {
      await load();
      await airflow.db.begin();
      await callRaw(airflow.db, rule, 1, ...args);
      expect(await airflow.db.query("SHOW WARNINGS")).toEqual([]);
      await airflow.db.query("ROLLBACK");
    });
  }

  if (engine === "postgres" && (rule === "queue" || rule === "unconsumed")) {
    test.each(["REPEATABLE READ", "SERIALIZABLE"])(
      "AL005 at %s, before the run is looked for",
      async (level) => {
        const db = await session(airflow);
        await db.query(`BEGIN ISOLATION LEVEL ${level}`);
        await expect(callRaw(db, rule, 404, ...args)).rejects.toMatchObject({ code: "AL005" });
      },
    );
  }
});

describe.each([
  {
    shape: "3.1",
    misfits: [
      ["partition", 1, 1],
      ["queue", 1, true],
      ["queue_run_after", "consumer", true],
      ["queue_next", "consumer", true, 1, 1],
    ],
  },
  {
    shape: "3.4",
    misfits: [
      ["window", 1, true],
      ["unconsumed", 1, true, 0],
    ],
  },
])("on Airflow $shape", ({ shape, misfits }) => {
  const airflow = useAirflow(shape);

  test.each(misfits)(
    "%s answers AL003, after AL002 and before the other codes",
    async (rule: string, ...args) => {
      await expect(callRaw(airflow.db, rule, ...args)).rejects.toMatchObject({ code: "AL003" });
      await expect(callRaw(airflow.db, rule, ...args.with(0, null))).rejects.toMatchObject({ code: "AL002" });
    },
  );
});
