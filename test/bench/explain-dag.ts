// Whether explain --dag slows down as a Dag's history grows.
import assert from "node:assert/strict";
import { explainDag } from "../../src/index.js";
import { createAirflowTables } from "../support/airflow-tables.js";
import { createDatabase } from "../support/database.js";
import { gatherStatistics } from "../support/history.js";
import { addLongServedDag, WAITING } from "../support/long-served.js";
import { DAG } from "../support/state.js";
import { progress, race } from "./timing.js";

export async function buildLongServed(serverUrl: string, shape: string, events: number, waiting = WAITING) {
  const database = await createDatabase(serverUrl);
  const db = await database.connect();
  progress(`${db.engine}: building ${events + waiting} events of one Dag, as in ${shape}`);
  await createAirflowTables(db, shape);
  await addLongServedDag(db, shape, events, waiting);
  // On an open connection, so that connecting does not flatter the ratio.
  async function time() {
    const started = performance.now();
    const { assets } = await explainDag(db.driver, DAG);
    const milliseconds = performance.now() - started;
    assert.equal(assets[0].waiting + assets[1].waiting, WAITING);
    return milliseconds;
  }
  return { ...database, db, time };
}

export async function measureExplainDag(engine, serverUrl, { oldEvents }) {
  const rows = [];
  for (const name of ["3.3", "3.4"]) {
    const [short, long] = [
      await buildLongServed(serverUrl, name, 1000),
      await buildLongServed(serverUrl, name, oldEvents),
    ];
    for (const statistics of [false, true]) {
      if (statistics) for (const { db } of [short, long]) await gatherStatistics(db);
      const milliseconds = await race({ short: short.time, long: long.time }, 15);
      rows.push({ engine, name, statistics, milliseconds });
    }
    await short.drop();
    await long.drop();
  }
  return rows;
}
