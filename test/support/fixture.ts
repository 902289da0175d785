import { afterAll, beforeAll, beforeEach, onTestFinished } from "vitest";
import { migrate } from "../../src/index.js";
import { airflowTables, createAirflowTables } from "./airflow-tables.js";
import { RECORD_TABLES } from "./released.js";
import { engine, serverUrl } from "./context.js";
import { createDatabase } from "./database.js";
import { DAG, insertBasics, insertState } from "./state.js";

export async function openAirflow(shape: string, { install = true, server = serverUrl } = {}) {
  const database = await createDatabase(server);
  const db = await database.connect();
  await createAirflowTables(db, shape);
  await insertBasics(db);
  if (install) await migrate(database.url);
  const childrenFirst = Object.keys(airflowTables(engine, shape)).slice(1).reverse();
  return {
    ...database,
    db,
    add: (state) => insertState(db, shape, state),
    /** Replaces every row. */
    async load(state) {
      await db.begin();
      for (const table of [...childrenFirst, ...(install ? RECORD_TABLES : [])])
        await db.query(`DELETE FROM ${table}`);
      await insertBasics(db);
      await insertState(db, shape, state);
      await db.query("COMMIT");
    },
    links: (run: number) =>
      db.column("SELECT event_id FROM dagrun_asset_event WHERE dag_run_id = ? ORDER BY 1", [run]),
    queue: (dag = DAG) =>
      db.column("SELECT asset_event_id FROM asset_dag_run_queue WHERE target_dag_id = ? ORDER BY 1", [dag]),
  };
}

export type Airflow = Awaited<ReturnType<typeof openAirflow>>;

/** A database for one test. */
export async function freshAirflow(shape: string, options = {}) {
  const airflow = await openAirflow(shape, options);
  onTestFinished(() => airflow.drop());
  return airflow;
}

/** A database for a whole suite, emptied before each test. */
export function useAirflow(shape: string, options = {}) {
  const airflow = {} as Airflow;
  beforeAll(async () => Object.assign(airflow, await openAirflow(shape, options)));
  beforeEach(() => airflow.load({}));
  afterAll(() => airflow.drop?.());
  return airflow;
}

/** A further session that ends with the test, releasing whatever it holds. */
export async function session(airflow: Airflow, url = airflow.url) {
  const connection = await airflow.connect(url);
  onTestFinished(() => connection.close());
  return connection;
}
