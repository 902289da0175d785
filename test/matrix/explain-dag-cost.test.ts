// explain --dag reads what waits, and not the history.
import { expect, onTestFinished, test } from "vitest";
import { explainDag } from "../../src/index.js";
import { createAirflowTables } from "../support/airflow-tables.js";
import { serverUrl } from "../support/context.js";
import { createDatabase } from "../support/database.js";
import { addLongServedDag, WAITING } from "../support/long-served.js";
import { readsOf } from "../support/reads.js";
import { DAG } from "../support/state.js";

async function readsBehind(shape: string, events: number) {
  const database = await createDatabase(serverUrl);
  onTestFinished(() => database.drop());
  const db = await database.connect();
  await createAirflowTables(db, shape);
  await addLongServedDag(db, shape, events);
  const explain = async () => {
    const { assets } = await explainDag(db.driver, DAG);
    expect(assets[0].waiting + assets[1].waiting).toBe(WAITING);
  };
  // The first call reads the package's own files too.
  await explain();
  return readsOf(db, explain);
}

test.each(["3.3", "3.4"])("on %s, twenty times the history is under twice the reads", async (shape) => {
  expect(await readsBehind(shape, 20_000)).toBeLessThan(2 * (await readsBehind(shape, 1000)));
});
