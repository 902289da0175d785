import { describe, expect, test } from "vitest";
import { linkUnconsumed, linkWindow, transaction } from "../../src/index.js";
import { createAccount, PLAIN_PASSWORD } from "../support/accounts.js";
import { callAndCommit, moveToNewYork } from "../support/callers.js";
import { engine } from "../support/context.js";
import { summarise } from "../support/findings.js";
import { freshAirflow, session, useAirflow } from "../support/fixture.js";
import { audit, requeue } from "../support/inspection.js";
import { untilBlocked } from "../support/locks.js";
import { cli } from "../support/programs.js";
import { DAG, numbered, queued, utc } from "../support/state.js";

const [oldest, airflow, queueEra] = ["3.0", "3.3", "3.4"].map((shape) => useAirflow(shape));
const references = [{ asset: 1 }];
const BURST = { references, events: numbered(1, 2, 3), runs: [{ id: 1, at: 1, created: 4, events: [1] }] };
const LATE = {
  references,
  events: numbered(1, 2),
  runs: [
    { id: 1, at: 2, events: [2] },
    { id: 2, at: 3 },
  ],
};

/** What became of the Dag's events, by outcome. */
async function outcomes(database, eventIds = [], options = {}) {
  const [dag] = (await requeue(database, { dagId: DAG, eventIds }, options)).dags;
  const refused = (dag?.undeliverable ?? []).map(({ reason, event_ids }) => [reason, event_ids]);
  const all = [["requeued", dag?.requeued], ["already_queued", dag?.already_queued], ...refused];
  return Object.fromEntries(all.filter(([, ids]) => ids?.length));
}

const zoned = (at: number) => utc(at) + (engine === "postgres" ? "+00" : "");
const queueRows = ({ db }) => db.column("SELECT asset_id FROM asset_dag_run_queue ORDER BY 1");
const rowsAt = ({ db }, at: number) =>
  db.column("SELECT asset_id FROM asset_dag_run_queue WHERE created_at = ? ORDER BY 1", [zoned(at)]);

describe("before 3.4", () => {
  test("stranded events get a row that covers them, once, from any time zone", async () => {
    // In New York this hour comes twice.
    const events = [{ id: 1 }, { id: 2 }, { id: 3, at: 5400.000001 }];
    await airflow.load({ references, events, runs: [{ id: 1, at: 1, created: 5401, events: [1] }] });
    const db = await session(airflow);
    await moveToNewYork(db);
    expect(await outcomes(db.driver, [], { dryRun: true })).toEqual({ requeued: [2, 3] });
    expect(await queueRows(airflow)).toEqual([]);
    expect(await outcomes(db.driver)).toEqual({ requeued: [2, 3] });
    expect(await outcomes(db.driver)).toEqual({});
    expect([await rowsAt(airflow, 5400.000001), await summarise(airflow)]).toEqual([[1], []]);
    await airflow.add({ runs: [{ id: 2, at: 5400.000001 }] });
    await linkWindow(airflow.url, 2, true);
    expect(await airflow.links(2)).toEqual([2, 3]);
  });

  test("a row is moved up to the events that wait behind it, on a paused Dag too, and never back", async () => {
    await airflow.load({
      references: [{ asset: 1 }, { asset: 2 }],
      events: [...numbered(1, 2, 3), { id: 4, asset: 2 }],
      queue: [{ at: 1 }, { asset: 2, at: 9 }],
      dags: { [DAG]: { is_paused: true } },
    });
    expect(await outcomes(airflow.url, [4])).toEqual({ requeued: [2, 3], already_queued: [4] });
    expect([await rowsAt(airflow, 3), await rowsAt(airflow, 9)]).toEqual([[1], [2]]);
  });

  test("an uncertain event goes only when named, and a consumed one never", async () => {
    await airflow.load({ ...BURST, events: [...numbered(1, 5), { id: 6, asset: 2 }] });
    expect(await outcomes(airflow.url)).toEqual({});
    await expect(outcomes(airflow.url, [5, 404])).rejects.toMatchObject({ code: "AL001" });
    expect(await outcomes(airflow.url, [1, 6])).toEqual({ consumed: [1], not_subscribed: [6] });
    expect(await queueRows(airflow)).toEqual([]);
    expect(await outcomes(airflow.url, [5, 5n])).toEqual({ requeued: [5] });
  });

  test("a skipped event arrives only under the unconsumed rule, however old it is", async () => {
    await airflow.load(LATE);
    expect(await outcomes(airflow.url)).toEqual({ window_passed: [1] });
    expect(await queueRows(airflow)).toEqual([]);

    const schedulers = { rule: "unconsumed", lookbackSeconds: 0 };
    expect(await outcomes(airflow.url, [], schedulers)).toEqual({ requeued: [1] });
    expect(await outcomes(airflow.url, [], schedulers)).toEqual({});
    expect([await rowsAt(airflow, 4), await summarise(airflow, schedulers)]).toEqual([[1], []]);
    await airflow.add({ runs: [{ id: 3, at: 4 }] });
    await linkUnconsumed(airflow.url, 3, false, 3);
    expect([await airflow.links(3), await summarise(airflow)]).toEqual([[1], []]);
  });

  const throughAlias = (asset) => ({ references: [{ alias: 1 }], events: [{ id: 1, asset, aliases: [1] }] });
  const partitioned = { dags: { [DAG]: { timetable_partitioned: true } } };
  const theirs = { events: [{ id: 1, from: "other" }], teams: { [DAG]: "ours", other: "theirs" } };
  test.each([
    ["reference_ignored", airflow, { references: [{ name: 1 }] }, {}],
    ["alias_ignored", oldest, throughAlias(1), {}],
    ["requeued", oldest, throughAlias(1), { rule: "window" }],
    ["asset_deleted", airflow, throughAlias(4), {}],
    ["partitioned", airflow, partitioned, {}],
    ["not_subscribed", airflow, { references: [{ asset: 1, at: 5 }] }, {}],
    ["partition_key", airflow, { events: [{ id: 1, key: "k" }] }, {}],
    ["partition_key", queueEra, { events: [{ id: 1, key: "k" }] }, {}],
    [
      "partitioned",
      airflow,
      { ...partitioned, events: [{ id: 1, key: "k" }], partitions: [{ id: 1, events: [1] }] },
      {},
    ],
    ["team", airflow, theirs, {}],
    ["team", queueEra, theirs, {}],
  ])("a named event is %s", async (outcome, era, state, options) => {
    await era.load({ references, events: numbered(1), ...state });
    expect(await outcomes(era.url, [1], options)).toEqual({ [outcome]: [1] });
    expect(await queueRows(era)).toEqual(outcome === "requeued" ? [1] : []);
  });

  test("all Dags, each with its own events, and a caller's rollback undoes it", async () => {
    await airflow.load({
      ...BURST,
      references: [{ asset: 1 }, { asset: 1, dag: "Consumer" }],
      runs: [...BURST.runs, { id: 2, at: 2, created: 4, dag: "Consumer", events: [1, 2] }],
    });
    const abandoned = transaction(airflow.url, async (tx) => {
      const { dags } = await requeue(tx, { all: true });
      throw Object.fromEntries(dags.map(({ dag_id, requeued }) => [dag_id, requeued]));
    });
    await expect(abandoned).rejects.toEqual({ consumer: [2, 3], Consumer: [3] });
    expect(await queueRows(airflow)).toEqual([]);
  });
});

test("on 3.4 each named event gets a row, once", async () => {
  await queueEra.load({
    references,
    events: numbered(1, 2, 3, 4, 5),
    runs: [{ id: 1, at: 3, events: [3] }],
    queue: queued(5),
  });
  expect(await outcomes(queueEra.url)).toEqual({});
  expect(await outcomes(queueEra.url, [1, 3, 4, 5])).toEqual({
    requeued: [1, 4],
    already_queued: [5],
    consumed: [3],
  });
  expect(await outcomes(queueEra.url, [1, 4])).toEqual({ already_queued: [1, 4] });
  expect([await queueEra.queue(), await summarise(queueEra)]).toEqual([[1, 4, 5], ["skipped? 2"]]);
});

test.each([airflow, queueEra])(
  "an event with a partition key is never queued, nor said to be mendable so",
  async (era) => {
    await era.load({ references, events: [{ id: 1, key: "k" }] });
    expect((await callAndCommit(era.db, "requeue", DAG, 1, false, 0)).queued).toBe(0);
    expect((await audit(era.url)).findings[0].advice).not.toContain("requeue");
  },
);

test.each([airflow, queueEra])(
  "the uncertain events go together, with a reason for those that cannot",
  async (era) => {
    await era.load({
      references,
      events: [...numbered(1, 2, 3), { id: 4, key: "k" }],
      runs: [{ id: 1, at: 1, events: [1] }],
    });
    const uncertain = async () => (await requeue(era.url, { dagId: DAG, uncertain: true })).dags;
    expect(await uncertain()).toMatchObject([{ requeued: [2, 3], undeliverable: [{ event_ids: [4] }] }]);
    expect([await queueRows(era), await summarise(era)]).toEqual(
      era === airflow ? [[1], []] : [[1, 1], ["stranded? 4 partition_key"]],
    );
    await expect(requeue(era.url, { dagId: "", uncertain: true })).rejects.toMatchObject({ code: "AL001" });
  },
);

describe("a dry run shows all that the next run would get", () => {
  const PAUSE = {
    references: [{ asset: 1 }, { asset: 2 }, { alias: 1 }],
    events: [
      ...numbered(1, 2, 5, 6, 9),
      { id: 3, at: 0.5 },
      { id: 4, asset: 3, aliases: [1] },
      { id: 7, asset: 2 },
    ],
    runs: [{ id: 1, at: 1, events: [1] }],
  };
  const behindARow = { queue: [{ asset: 2, at: 7, event: 7 }] };
  test.each([
    ["the window up to the event", airflow, {}, {}, [2, 4, 5]],
    ["the window up to a later row", airflow, behindARow, {}, [2, 4, 5, 6, 7]],
    ["no alias on stock 3.0", oldest, {}, {}, [2, 5]],
    ["all that is owed", airflow, {}, { rule: "unconsumed" }, [2, 4, 5, 6, 7, 9]],
    ["the queue on 3.4", queueEra, behindARow, {}, [5, 7]],
    ["the backlog with catchup on 3.4", queueEra, { catchup: true }, {}, [3, 2, 4, 5, 6, 7, 9]],
  ])("%s", async (_, era, state, options, next_run) => {
    await era.load({ ...PAUSE, ...state });
    await era.db.query(
      "INSERT INTO serialized_dag (dag_id, data, created_at) VALUES (?, ?, CURRENT_TIMESTAMP)",
      [DAG, JSON.stringify({ dag: { catchup: "catchup" in state } })],
    );
    const { dags } = await requeue(era.url, { dagId: DAG, eventIds: [5] }, { ...options, dryRun: true });
    expect(dags).toMatchObject([{ requeued: [5], next_run }]);
  });
});

describe.runIf(engine !== "sqlite")("beside", () => {
  test.each([
    ["3.3", airflow],
    ["3.4", queueEra],
  ])("a %s scheduler that is taking the events, it waits and then writes nothing", async (_, era) => {
    await era.load(BURST);
    const scheduler = await session(era);
    await scheduler.begin();
    await scheduler.query(
      `SELECT 1 FROM dag WHERE dag_id = ? FOR ${engine === "postgres" ? "NO KEY " : ""}UPDATE`,
      [DAG],
    );
    await scheduler.query("INSERT INTO dagrun_asset_event VALUES (1, 2), (1, 3)");
    const requeuing = outcomes(era.url, [2, 3]);
    await untilBlocked(era);
    await scheduler.query("COMMIT");
    expect([await requeuing, await queueRows(era)]).toEqual([{}, []]);
  });

  test("a producer that is queueing the same asset, the later time stands", async () => {
    await airflow.load(BURST);
    const producer = await session(airflow);
    await producer.begin();
    await producer.query("INSERT INTO asset_dag_run_queue VALUES (1, ?, ?)", [DAG, zoned(9)]);
    const requeuing = outcomes(airflow.url);
    await untilBlocked(airflow);
    await producer.query("COMMIT");
    await requeuing;
    expect(await rowsAt(airflow, 9)).toEqual([1]);
  });
});

test("the command says what it did and what it could not, and takes the rule from the plugin's variable", async () => {
  const run = (args: string[], env = {}) => cli(["requeue", "--url", airflow.url, ...args], env);
  await airflow.load(LATE);
  expect(await run(["--all"])).toMatchObject({
    status: 3,
    stdout: expect.stringContaining("consumer: cannot deliver 1 event: 1\n  window_passed: "),
  });
  const { status, stdout } = await run(["--dag", DAG, "--json"], { AIRFLOW__ASSET_LINK__RULE: "Unconsumed" });
  expect([status, JSON.parse(stdout)]).toEqual([
    0,
    { dry_run: false, dags: [{ dag_id: DAG, requeued: [1], already_queued: [], undeliverable: [] }] },
  ]);
  expect(await run(["--all"], { AIRFLOW__ASSET_LINK__LOOKBACK_SECONDS: "1h" })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("AIRFLOW__ASSET_LINK__LOOKBACK_SECONDS"),
  });
  for (const wrong of [[], ["--all", "--event", "1"], ["--dag", DAG, "--event", "1,x"]]) {
    expect((await run(wrong)).status).toBe(2);
  }
});

test("only a dry run needs nothing installed", async () => {
  const bare = await freshAirflow("3.1", { install: false });
  await bare.add(BURST);
  expect(await outcomes(bare.url, [], { dryRun: true })).toEqual({ requeued: [2, 3] });
  await expect(outcomes(bare.url)).rejects.toMatchObject({ code: "AL007" });
});

test.runIf(engine !== "sqlite").each(["3.3", "3.4"])("on %s the documented grants suffice", async (shape) => {
  const mender = await createAccount(PLAIN_PASSWORD);
  const fresh = await freshAirflow(shape);
  await fresh.add(BURST);
  await mender.grant(fresh, "read");
  await expect(outcomes(mender.urlFor(fresh), [2, 3])).rejects.toMatchObject({ code: "AL009" });
  await mender.grant(fresh, "requeue");
  expect(await outcomes(mender.urlFor(fresh), [2, 3])).toEqual({ requeued: [2, 3] });
});
