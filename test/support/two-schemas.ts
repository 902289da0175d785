import { onTestFinished } from "vitest";
import { createAirflowTables } from "./airflow-tables.js";
import { engine, serverUrl } from "./context.js";
import { executeOn, uniqueName } from "./database.js";
import { freshAirflow, session } from "./fixture.js";
import { insertBasics, insertState, numbered } from "./state.js";

const stateWith = (event: number) => ({
  references: [{ asset: 1 }],
  events: numbered(event),
  runs: [{ id: 1, at: 9 }],
});

/** Airflow's tables in a schema that is not the connection's own, with decoys in the one that is. */
export async function twoSchemas() {
  const decoy = await freshAirflow("3.1", { install: false });
  await decoy.add(stateWith(1));
  const schema = `Air flow-${uniqueName()}`;
  const quoted = engine === "mysql" ? `\`${schema}\`` : `"${schema}"`;
  if (engine === "mysql") onTestFinished(() => executeOn(serverUrl, `DROP SCHEMA ${quoted}`));
  const db = await session(decoy);
  await db.query(`CREATE SCHEMA ${quoted}`);
  await db.begin();
  await db.query(engine === "mysql" ? `USE ${quoted}` : `SET LOCAL search_path = ${quoted}`);
  await createAirflowTables(db, "3.1");
  await insertBasics(db);
  await insertState(db, "3.1", stateWith(2));
  await db.query("COMMIT");
  return { decoy, schema, links: () => db.column(`SELECT event_id FROM ${quoted}.dagrun_asset_event`) };
}
