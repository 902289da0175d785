import { deflateSync } from "node:zlib";
import mysqlCallbacks from "mysql2";
import mysql from "mysql2/promise";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { AssetLinkError, dryRun, link, linkWindow, status, transaction } from "../../src/index.js";
import { engine } from "../support/context.js";
import { type Airflow, session, useAirflow } from "../support/fixture.js";
import { DAG, iso, numbered, queued, utc } from "../support/state.js";

const airflow = useAirflow("3.3");
const ONE_RUN = { references: [{ asset: 1 }], events: numbered(1, 2), runs: [{ id: 1, at: 2 }] };

// Set up as unhelpfully as each driver allows.
const awkward = {
  allowPublicKeyRetrieval: true,
  rowsAsArray: true,
  namedPlaceholders: true,
  supportBigNumbers: true,
  bigNumberStrings: true,
};
const HANDLES = {
  postgres: {
    "a pool": (url) => new pg.Pool({ connectionString: url, max: 1 }),
    "a client": async (url) => {
      const client = new pg.Client(url);
      client.setTypeParser(pg.types.builtins.BOOL, String);
      await client.connect();
      return client;
    },
  },
  mysql: {
    "a promise pool": (uri) => mysql.createPool({ uri, connectionLimit: 1, ...awkward }),
    "a promise connection": (uri) => mysql.createConnection({ uri, ...awkward }),
    "a callback pool": (uri) => mysqlCallbacks.createPool({ uri, connectionLimit: 1, ...awkward }),
    "a callback connection": (uri) => mysqlCallbacks.createConnection({ uri, ...awkward }),
  },
  sqlite: { "a database": async () => (await session(airflow)).driver.defaultSafeIntegers() },
};

test.each(Object.keys(HANDLES[engine]))(
  "given %s, it commits its own work and leaves the handle usable",
  async (kind) => {
    await airflow.load(ONE_RUN);
    const handle = await HANDLES[engine][kind](airflow.url);
    onTestFinished(() => handle.end?.());
    await expect(linkWindow(handle, 404, true)).rejects.toMatchObject({ code: "AL001" });
    const results = await Promise.allSettled([
      link(handle, { dagId: DAG, runId: "run-1" }),
      link(handle, 404),
      link(handle, 1n),
    ]);
    expect(results.map((result) => result.status === "fulfilled" && result.value.consumed)).toEqual([
      2,
      false,
      2,
    ]);
    expect([await airflow.links(1), (await status(handle)).ok]).toEqual([[1, 2], true]);
  },
);

test.each([
  ["COMMIT", [1, 2]],
  ["ROLLBACK", []],
])(
  "it joins an open transaction, survives a refusal in it, and leaves the %s to the caller",
  async (end, links) => {
    await airflow.load({ ...ONE_RUN, runs: [] });
    await airflow.db.begin();
    await airflow.add({ runs: ONE_RUN.runs });
    await expect(linkWindow(airflow.db.driver, 404, true)).rejects.toMatchObject({ code: "AL001" });
    expect((await link(airflow.db.driver, 1)).linked).toBe(2);
    await airflow.db.query(end);
    expect(await airflow.links(1)).toEqual(links);
  },
);

if (engine === "mysql") {
  test("with autocommit off, the transaction is the caller's before it has begun", async () => {
    await airflow.load(ONE_RUN);
    const db = await session(airflow);
    await db.query("SET autocommit = 0");
    expect((await linkWindow(db.driver, 1, true)).linked).toBe(2);
    await db.query("ROLLBACK");
    expect(await airflow.links(1)).toEqual([]);
  });
}

describe("transaction", () => {
  async function createAndLink(tx) {
    const values = { dag: DAG, name: "it's :name", after: utc(2) };
    const insert =
      "INSERT INTO dag_run (id, dag_id, run_id, run_type, run_after) VALUES (1, :dag, :name, 'asset_triggered', :after)";
    await tx.query(insert, {
      ...values,
      after: engine === "sqlite" ? values.after : `${values.after}+00:00`,
    });
    return link(tx, 1);
  }

  test("creates a run and links it together", async () => {
    await airflow.load({ ...ONE_RUN, runs: [] });
    expect(await transaction(airflow.url, createAndLink)).toMatchObject({ run_id: "it's :name", linked: 2 });
    expect(await airflow.links(1)).toEqual([1, 2]);
  });

  test("undoes both if the work throws", async () => {
    await airflow.load({ ...ONE_RUN, runs: [] });
    const thrown = new Error("changed my mind");
    await expect(
      transaction(airflow.url, (tx) => createAndLink(tx).then(() => Promise.reject(thrown))),
    ).rejects.toBe(thrown);
    expect(await airflow.db.value("SELECT COUNT(*) FROM dag_run")).toBe(0);
  });

  test("cannot be used once it has ended", async () => {
    const ended = await transaction(airflow.url, async (tx) => tx);
    await expect(linkWindow(ended, 1, true)).rejects.toMatchObject({ code: "AL002" });
  });
});

test("a refusal is one error class, with the driver's error as its cause", async () => {
  const error = await linkWindow(airflow.url, 404, true).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(AssetLinkError);
  expect(error.message).toBe("AL001: no Dag run has id 404");
  // On SQLite a refusal is a row, so the driver has no error.
  expect(error.cause?.message).toBe(engine === "sqlite" ? undefined : error.message);
});

test.each([
  [1.5, true],
  ["1", true],
  [2n ** 63n, true],
  [1, "no"],
])("(%o, %o) is refused, not coerced", async (id, flag) => {
  await expect(linkWindow(airflow.url, id, flag)).rejects.toMatchObject({ code: "AL002" });
});

describe("link picks", () => {
  const [older, newer] = [useAirflow("3.2"), useAirflow("3.4")];
  const serialize = ({ db }: Airflow, at: number, dag, more = {}) =>
    db.insert("serialized_dag", [
      { dag_id: DAG, data: JSON.stringify({ dag }), created_at: utc(at), ...more },
    ]);
  const BACKLOG = { ...ONE_RUN, references: [{ asset: 1, at: 1 }] };

  test("the whole backlog before 3.3, and from 3.3 the Dag's latest catchup unless told", async () => {
    for (const each of [older, airflow]) {
      await each.load(BACKLOG);
      await serialize(each, 1, { catchup: true });
      await serialize(each, 2, {});
      await serialize(each, 3, { catchup: true }, { dag_id: "Consumer" });
    }
    expect(await link(older.url, 1)).toMatchObject({
      rule: "window",
      arguments: { include_backlog: true },
      linked: 2,
    });
    expect(await dryRun(airflow.url, 1, { includeBacklog: true })).toMatchObject({
      later_than: null,
      would_link: 2,
    });
    expect(await dryRun(airflow.url, 1)).toMatchObject({
      later_than: iso(1),
      no_later_than: iso(2),
      would_link: 1,
    });
    expect(await link(airflow.url, 1)).toMatchObject({ arguments: { include_backlog: false }, linked: 1 });
    expect(await dryRun(airflow.url, 1)).toMatchObject({ selected: 1, consumed: 1, would_link: 0 });
  });

  test("the queue on 3.4, with catchup from a compressed Dag", async () => {
    await newer.load({ ...BACKLOG, queue: queued(2) });
    await serialize(newer, 1, {}, { data: null, data_compressed: deflateSync('{"dag": {"catchup": true}}') });
    await expect(link(newer.url, 1, { rule: "window" })).rejects.toMatchObject({ code: "AL003" });
    await expect(link(newer.url, 1, { lookbackSeconds: 5 })).rejects.toThrow("is for the unconsumed rule");
    expect(await link(newer.url, 1)).toMatchObject({
      rule: "queue",
      arguments: { catchup: true },
      linked: 2,
    });
  });

  test("a partitioned run's own partition, and will not guess between two", async () => {
    const runs = [
      { id: 1, at: 9, key: "k" },
      { id: 2, at: 9, key: "k" },
    ];
    const partitions = [
      { id: 1, events: [1], firedFor: 1 },
      { id: 2, events: [2] },
      { id: 3 },
      { id: 4, key: "K" },
    ];
    await newer.load({ events: numbered(1, 2), runs, partitions });
    expect(await link(newer.url, 1)).toMatchObject({
      rule: "partition",
      arguments: { partition_run_id: 1 },
      linked: 1,
    });
    await expect(link(newer.url, 2)).rejects.toThrow("partitions 2, 3 all have this run's key");
    await expect(dryRun(newer.url, 2, { partitionRunId: 1 })).rejects.toMatchObject({ code: "AL004" });
    expect((await link(newer.url, 2, { partitionRunId: 2 })).linked).toBe(1);
  });
});
