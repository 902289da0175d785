// Calls that meet on one connection. None may commit or undo another's work, and none may hang.
import { setImmediate } from "node:timers/promises";
import { beforeEach, expect, test } from "vitest";
import { events, linkWindow, transaction } from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { engine } from "../support/context.js";
import { session, useAirflow } from "../support/fixture.js";
import { numbered } from "../support/state.js";

const airflow = useAirflow("3.3");
const thrown = new Error("changed my mind");
let client;

beforeEach(async () => {
  await airflow.load({ references: [{ asset: 1 }], events: numbered(1), runs: [{ id: 1, at: 1 }] });
  client = (await session(airflow)).driver;
});

/** Starts `outsider` while a transaction is open, gives it time to interfere, and then fails the transaction. */
async function duringAFailingTransaction(outsider) {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const result = opened.then(outsider);
  const work = async (tx) => {
    open();
    for (let round = 0; round < 50; round++) await tx.query("SELECT 1").then(() => setImmediate());
    throw thrown;
  };
  await expect(transaction(client, work)).rejects.toBe(thrown);
  return result;
}

const OUTSIDERS = {
  "a call": () => linkWindow(client, 1, true),
  "another transaction": () => transaction(client, (tx) => linkWindow(tx, 1, true)),
  ...(engine === "mysql" && { "the connection's other face": () => linkWindow(client.connection, 1, true) }),
};

test.each(Object.keys(OUTSIDERS))(
  "%s waits for an open transaction, and outlives its rollback",
  async (kind) => {
    expect(await duringAFailingTransaction(OUTSIDERS[kind])).toEqual({ linked: 1, consumed: 1 });
    expect(await airflow.links(1)).toEqual([1]);
  },
);

test("a call from inside the work joins it, by the connection or a nested transaction", async () => {
  const work = async (tx) => {
    expect((await linkWindow(client, 1, true)).linked).toBe(1);
    expect((await transaction(client, () => linkWindow(tx, 1, true))).consumed).toBe(1);
    throw thrown;
  };
  await expect(transaction(client, work)).rejects.toBe(thrown);
  expect(await airflow.links(1)).toEqual([]);
});

test("a refusal inside the work undoes no query that ran beside it", async () => {
  await transaction(client, async (tx) => {
    const refused = linkWindow(tx, 404, true).catch((error) => error.code);
    for (let id = 10; id < 20; id++)
      await tx.query("INSERT INTO dag (dag_id) VALUES (:id)", { id: `d${id}` });
    expect(await refused).toBe("AL001");
  });
  expect(await airflow.db.value("SELECT COUNT(*) FROM dag WHERE dag_id LIKE 'd%'")).toBe(10);
});

test("a call that the work did not wait for ends before the transaction does", async () => {
  let forgotten;
  const work = async (tx) => {
    forgotten = linkWindow(tx, 1, true);
    throw thrown;
  };
  await expect(transaction(client, work)).rejects.toBe(thrown);
  await forgotten;
  expect(await airflow.links(1)).toEqual([]);
});

test("a transaction that has ended runs no query", async () => {
  const ended = await transaction(client, async (tx) => tx);
  await expect(ended.query("DELETE FROM dag_run")).rejects.toMatchObject({ code: "AL002" });
});

test.each(["on its own", "in the caller's transaction"])(
  "a call inside a loop over events, %s, keeps its links and costs the loop no row",
  async (where) => {
    await addEvents(airflow.db, { after: 1, count: 5000, asset: "2" });
    await airflow.add({ runs: [{ id: 2, at: 9, dag: "other" }] });
    await airflow.db.query("INSERT INTO dagrun_asset_event SELECT 2, id FROM asset_event");
    const loop = async (database) => {
      let rows = 0;
      for await (const _ of events(database, 2)) if (++rows === 3) await linkWindow(database, 1, true);
      return rows;
    };
    expect(await (where === "on its own" ? loop(client) : transaction(client, loop))).toBe(5001);
    expect(await airflow.links(1)).toEqual([1]);
  },
);
