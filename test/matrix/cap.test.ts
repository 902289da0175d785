// The cap's routines. `drain` plays the scheduler: it makes a run at the queue's time until the queue is empty.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  capOf,
  linkCapped,
  linkQueueCapped,
  linkWindow,
  queueGlance,
  recordRun,
  tend,
} from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { gatherStatistics, holdStatistics, queueBurst } from "../support/history.js";
import { readsOf } from "../support/reads.js";
import { CALLERS, callAndCommit, moveToNewYork } from "../support/callers.js";
import { type Airflow, freshAirflow, session, useAirflow } from "../support/fixture.js";
import { audit, explainDag } from "../support/inspection.js";
import { model, states } from "../support/model.js";
import { DAG, numbered, queued } from "../support/state.js";

const [windowEra, queueEra] = ["3.3", "3.4"].map((shape) => useAirflow(shape));
const references = [{ asset: 1 }];
const asset = (id: number) => ({ asset: { name: `a${id}`, uri: `s3://a${id}` } });
const scheduled = (condition) => ({ [DAG]: { asset_expression: JSON.stringify(condition) } });
const at = (...times: number[]) => times.map((time, index) => ({ id: index + 1, at: time }));

type Link = (run: number) => Promise<{ linked: number; more?: boolean }>;

async function drain({ db, links }: Airflow, link: Link, { most = 20, first = 100 } = {}) {
  const runs = [];
  for (let id = first; id < first + most; id++) {
    await db.query(
      `INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after)
       SELECT ${id}, target_dag_id, 'run-${id}', 'asset_triggered', MAX(created_at)
       FROM asset_dag_run_queue WHERE target_dag_id = '${DAG}' GROUP BY target_dag_id`,
    );
    if (!(await db.value(`SELECT COUNT(*) FROM dag_run WHERE id = ${id}`))) break;
    const { linked } = await link(id);
    runs.push(await links(id));
    expect(runs.at(-1)).toHaveLength(linked);
  }
  return runs;
}

describe("before 3.4", () => {
  const capped = (cap: number) => (run) => linkCapped(windowEra.db.driver, run, cap, true, true, 60);
  const drained = async (state, cap: number, settings = {}) => {
    await windowEra.load({ references, ...state });
    return drain(windowEra, capped(cap), settings);
  };

  test("a burst arrives whole, though its queue row has the first event's time", async () => {
    expect(await drained({ events: numbered(1, 2, 3, 4, 5), queue: [{ at: 1.5 }] }, 2)).toEqual([
      [1, 2],
      [3, 4],
      [5],
    ]);
  });

  test("within the cap, a run gets what the rule gives it", async () => {
    const runs = await drained({ events: numbered(1, 2, 3), queue: [{ at: 1.5 }] }, 3);
    expect(runs).toEqual([[1, 2, 3]]);
  });

  test("equal timestamps go by id, and do not pass the cap", async () => {
    expect(await drained({ events: at(1, 2, 2, 2, 2), queue: [{ at: 9 }] }, 2)).toEqual([
      [1, 2],
      [3, 4],
      [5],
    ]);
  });

  test("an event that comes while the Dag stays queued needs no trigger of its own", async () => {
    expect(await drained({ events: numbered(1, 2, 3), queue: [{ at: 1.5 }] }, 2, { most: 1 })).toEqual([
      [1, 2],
    ]);
    await windowEra.add({ events: numbered(4) });
    expect(await drain(windowEra, capped(2), { first: 200 })).toEqual([[3, 4]]);
  });

  test("Airflow's window takes the rest, once, and meanwhile the rest is no finding", async () => {
    const state = {
      references: [{ asset: 1 }, { asset: 2 }],
      dags: scheduled({ any: [asset(1), asset(2)] }),
      events: [...numbered(1, 2, 3), { id: 4, asset: 2 }, { id: 5 }],
      queue: [{ at: 1.5 }],
    };
    expect(await drained(state, 2, { most: 1 })).toEqual([[1, 2]]);
    const options = { rule: "unconsumed" } as const;
    expect((await audit(windowEra.url, options)).findings).toEqual([]);
    const { assets, blocked_by } = await explainDag(windowEra.url, DAG, options);
    expect(assets.map(({ waiting }) => waiting)).toEqual([2, 1]);
    expect(blocked_by).not.toContain("not_queued");
    const byWindow = (run) => linkWindow(windowEra.db.driver, run, true);
    expect(await drain(windowEra, byWindow, { first: 200, most: 1 })).toEqual([[3, 4, 5]]);
  });

  test("a late queue row brings the late events, and repeats none", async () => {
    const runs = [
      { id: 1, at: 1, events: [1] },
      { id: 2, at: 6, events: [2, 6] },
    ];
    expect(await drained({ events: numbered(1, 2, 3, 4, 5, 6), runs, queue: [{ at: 5.5 }] }, 2)).toEqual([
      [3, 4],
      [5],
    ]);
  });

  test("an alias's events are counted, and not the others of their asset", async () => {
    const events = numbered(1, 2, 3, 4, 5, 6, 7).map((event) => ({
      ...event,
      aliases: event.id % 3 === 1 ? [1] : [],
    }));
    await windowEra.load({ references: [{ alias: 1 }], events, queue: [{ at: 1.5 }] });
    await windowEra.db.query("INSERT INTO asset_alias_asset VALUES (1, 1)");
    expect(await drain(windowEra, capped(2))).toEqual([[1, 4], [7]]);
  });

  test("in New York, a drain gets all that one run would, once, and no run passes the cap", async () => {
    const db = await session(windowEra);
    await moveToNewYork(db);
    let cuts = 0;
    const agrees = async (anyState, cap) => {
      // No task can start with an event whose asset has been deleted.
      const drawn = {
        ...anyState,
        events: anyState.events.map((each) => ({ ...each, asset: Math.min(each.asset, 3) })),
      };
      const [run, ...others] = drawn.runs;
      const queue = [{ dag: DAG, asset: 1, at: run.at }];
      await windowEra.load({ ...drawn, runs: others, queue });
      await db.query(
        "INSERT INTO asset_alias_asset SELECT asset_alias.id, asset.id FROM asset_alias CROSS JOIN asset",
      );
      const link = async (id) => {
        const { linked, more } = await callAndCommit(db, "capped", id, cap, true, true, 1800);
        return { linked, more: Boolean(more) };
      };
      const runs = await drain(windowEra, link);
      const had = others.filter(({ dag }) => dag === DAG).flatMap(({ events }) => events);
      const state = { ...drawn, queue };
      const due = model.unconsumed(state, true);
      expect([...had, ...runs.flat()]).toEqual(expect.arrayContaining(due));
      expect(runs.flat().filter((id, index, all) => had.includes(id) || all.indexOf(id) < index)).toEqual([]);
      expect(runs.filter(({ length }) => length > cap)).toEqual([]);
      expect(runs.length).toBeLessThan(10);
      cuts += runs.length - 1;
    };
    await fc.assert(fc.asyncProperty(states, fc.integer({ min: 1, max: 3 }), agrees), {
      seed: 20261227,
      numRuns: process.env.ASSET_LINK_TEST_FULL ? 600 : 32,
      endOnFailure: true,
    });
    expect(cuts).toBeGreaterThan(10);
  });
});

test("events that a team filter keeps from a reference do not stop a drain", async () => {
  const events = numbered(1, 2, 3, 4, 5, 6).map((event) => ({
    ...event,
    from: event.id > 3 ? "Consumer" : "other",
  }));
  const teams = { consumer: "ours", Consumer: "ours", other: "theirs" };
  await windowEra.load({ references: [{ name: 1 }], events, teams, queue: [{ at: 9 }] });
  const link = (run) => linkCapped(windowEra.db.driver, run, 2, true, true, 60);
  expect(await drain(windowEra, link)).toEqual([[], [4], [5, 6]]);
});

describe("on 3.4", () => {
  const drained = async (state, catchup: boolean, settings = {}) => {
    await queueEra.load({ references, events: numbered(1, 2, 3, 4, 5), ...state });
    return drain(queueEra, (run) => linkQueueCapped(queueEra.db.driver, run, 2, catchup), settings);
  };

  test("each run takes the oldest rows, and the time of the last of them", async () => {
    expect(await drained({ queue: queued(1, 2, 3, 4, 5) }, false)).toEqual([[1, 2], [3, 4], [5]]);
    const dating =
      "SELECT e.id FROM dag_run JOIN asset_event AS e ON e.timestamp = run_after ORDER BY dag_run.id";
    expect(await queueEra.db.column(dating)).toEqual([2, 4, 5]);
  });

  test("rows that are spent take no place, and go", async () => {
    const state = { queue: queued(1, 2, 3, 4, 5), runs: [{ id: 1, at: 0, events: [2, 5] }] };
    expect(await drained(state, false)).toEqual([[1, 3], [4]]);
  });

  test.each([1, 5])(
    "with catchup, the backlog keeps the Dag queued (the trigger is event %d)",
    async (trigger) => {
      expect(await drained({ queue: queued(trigger) }, true)).toEqual([[1, 2], [3, 4], [5]]);
      expect(await drained({ queue: queued(trigger) }, false)).toEqual([[trigger]]);
    },
  );

  test("the rest is no finding", async () => {
    await drained({ queue: queued(1, 2, 3, 4, 5) }, false, { most: 1 });
    expect((await audit(queueEra.url)).findings).toEqual([]);
  });

  test("a glance reads only each Dag's newest rows", async () => {
    const queue = [{ event: 1, asset: 2 }, ...queued(2, 3, 4), { dag: "other", event: 1, asset: 2 }];
    await queueEra.load({ events: numbered(1, 2, 3, 4), queue });
    const glance = async (rows) => (await queueGlance(queueEra.db.driver, rows)).map(String).sort();
    expect(await glance(2)).toEqual(["consumer,2,4,4", "other,1,1,1"]);
    expect(await glance(5)).toEqual(["consumer,1,1,1", "consumer,3,4,4", "other,1,1,1"]);
  });
});

describe.each(CALLERS)("through $via", ({ call }) => {
  describe.each([
    { routine: "capped", airflow: windowEra, other: queueEra, rest: [true, true, 60] },
    { routine: "queue_capped", airflow: queueEra, other: windowEra, rest: [false] },
  ])("$routine", ({ routine, airflow, other, rest }) => {
    const load = (more = {}) => {
      const queue = routine === "capped" ? [{ at: 5 }] : queued(1, 2, 3);
      return airflow.load({
        references,
        events: numbered(1, 2, 3),
        runs: [{ id: 1, at: 5 }],
        queue,
        ...more,
      });
    };

    test("a repeated call changes nothing, and still says that there are more", async () => {
      await load();
      for (const linked of [2, 0]) {
        const { more, ...counts } = await call(airflow.db, routine, 1, 2, ...rest);
        expect([counts, Boolean(more), await airflow.links(1)]).toEqual([
          { linked, consumed: 2 },
          true,
          [1, 2],
        ]);
      }
    });

    test("refuses a wrong cap, run, release or Dag", async () => {
      await load({ dags: scheduled({ all: [asset(1), asset(2)] }) });
      const codeOf = (db, ...args) => call(db, routine, ...args, ...rest).catch(({ code }) => code);
      const codes = [];
      for (const args of [
        [1, 0],
        [1, -1],
        [1, null],
        [1, 2 ** 31],
        [404, 2],
        [1, 2],
      ])
        codes.push(await codeOf(airflow.db, ...args));
      expect([...codes, await codeOf(other.db, 1, 2)]).toEqual([
        "AL002",
        "AL002",
        "AL002",
        "AL002",
        "AL001",
        "AL004",
        "AL003",
      ]);
      expect(await airflow.links(1)).toEqual([]);
    });
  });
});

test.each<[string[], object, number, string | null, string | null]>([
  [[], {}, 7, null, null],
  [["max_events_per_run:3", "team"], {}, 3, null, null],
  [["Max_Events_Per_Run: 30"], {}, 30, null, null],
  [["max_events_per_run:0"], {}, 0, null, null],
  [["max_events_per_run:1e3"], {}, 7, null, "max_events_per_run:1e3"],
  [["max_events_per_run:-1"], {}, 7, null, "max_events_per_run:-1"],
  [["max_events_per_run:"], {}, 7, null, "max_events_per_run:"],
  [["max_events_per_run:99999999999"], {}, 7, null, "max_events_per_run:99999999999"],
  [["max_events_per_run:3", "max_events_per_run:4"], {}, 7, null, "max_events_per_run:3"],
  [[], scheduled({ all: [asset(1)] })[DAG], 7, null, null],
  [[], scheduled({ any: [asset(1), asset(2)] })[DAG], 7, null, null],
  [[], scheduled({ all: [asset(1), asset(2)] })[DAG], 0, "and_condition", null],
  [[], scheduled({ any: [asset(1), { all: [asset(2), asset(3)] }] })[DAG], 0, "and_condition", null],
  [[], { timetable_asset_gated: true }, 0, "asset_gated", null],
  [[], { timetable_partitioned: true }, 0, "partitioned", null],
])(
  "with the tags %j and %j, the routine and explain give a cap of %d",
  async (tags, columns, max_events, exemption, wrong_tag) => {
    await queueEra.load({ references, dags: { [DAG]: columns } });
    await queueEra.db.insert("dag_tag", [
      { dag_id: "Consumer", name: "max_events_per_run:1" },
      ...tags.map((name) => ({ dag_id: DAG, name })),
    ]);
    const expected = { max_events, exemption, wrong_tag };
    expect(await capOf(queueEra.db.driver, DAG, 7)).toEqual(expected);
    const { cap } = await explainDag(queueEra.url, DAG, { plugin: { maxEventsPerRun: 7 } });
    expect(cap).toEqual(
      max_events || exemption
        ? { ...expected, explanation: expect.stringMatching(wrong_tag ?? /^(A run|It is not)/) }
        : undefined,
    );
  },
);

test.each(["3.3", "3.4"])(
  "on %s, a capped run reads no more behind a long backlog than behind a short one",
  async (shape) => {
    const reads = [];
    for (const count of [400, 150_000]) {
      const { db, add } = await freshAirflow(shape);
      await add({ references, runs: [{ id: 1, at: 0 }], queue: shape === "3.3" ? [{ at: 0 }] : [] });
      await holdStatistics(db);
      await gatherStatistics(db);
      await addEvents(db, { count });
      if (shape === "3.4") await queueBurst(db, DAG, { after: 0, last: count });
      while ((await tend(db.driver, shape === "3.4" ? "queue" : "unconsumed", 60)).more);
      // A small run, or its own reads would hide a scan of the queue's index.
      const link = async (run: number) => {
        if (shape === "3.4") await queueGlance(db.driver, 100);
        const { linked } = await (shape === "3.4"
          ? linkQueueCapped(db.driver, run, 5, false)
          : linkCapped(db.driver, run, 5, true, true, 60));
        expect(linked).toBe(5);
        if (shape === "3.4") await recordRun(db.driver, run, 60);
      };
      // On 3.4 a Dag's first run reads its queue, to find where its mark starts.
      if (shape === "3.4") await link(1).then(() => add({ runs: [{ id: 2, at: 0 }] }));
      reads.push(await readsOf(db, () => link(shape === "3.4" ? 2 : 1)));
    }
    expect(reads[1]).toBeLessThan(2 * reads[0]);
  },
);
