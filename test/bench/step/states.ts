// A real Airflow with the Dags of fleet.py, filled as a shape says.
import { recordRun, tend } from "../../../src/index.js";
import { type Deployment, deploy } from "../../airflow/support/deployment.js";
import { addEvents, secondsIn, series } from "../../support/bulk.js";
import { gatherStatistics, joined, quotient } from "../../support/history.js";
import { RECORD_TABLES } from "../../support/released.js";
import type { Shape } from "./shapes.js";

const [SPREAD_FROM, SPREAD_ASSETS] = [1000, 20_000];
const FILLED = [
  "asset_dag_run_queue",
  "dagrun_asset_event",
  "asset_alias_asset_event",
  "dag_run",
  "asset_event",
  ...RECORD_TABLES,
];

export const isDraining = ({ cap, backlog }: Shape) => cap > 0 && backlog > cap;

/** What a scheduler with the plugin would note in our tables. */
const ruleInForce = ({ release, rule }: Shape) =>
  release >= "3.4" ? "queue" : rule === "stock" ? "window" : "unconsumed";

async function empty({ db, version }: Deployment) {
  for (const table of version >= "3.2" ? ["partitioned_asset_key_log", "asset_partition_dag_run"] : [])
    await db.query(`DELETE FROM ${table}`);
  if (db.engine === "postgres") await db.query(`TRUNCATE ${FILLED.join()} CASCADE`);
  if (db.engine === "mysql") await db.query("SET foreign_key_checks = 0");
  const verb = { mysql: "TRUNCATE", sqlite: "DELETE FROM" }[db.engine];
  if (verb) for (const table of FILLED) await db.query(`${verb} ${table}`);
  // MySQL's TRUNCATE has reset its statistics.
  if (db.engine === "postgres")
    await db.query("DELETE FROM pg_statistic WHERE starelid::regclass::text = ANY (?)", [FILLED]);
  if (db.engine === "sqlite") await db.query("DROP TABLE IF EXISTS sqlite_stat1");
}

/** As the plugin leaves its tables once it has linked the old runs. */
async function markOldRuns({ db }: Deployment, runs: number, { consumers }: Shape) {
  for (let run = runs + 1 - consumers; run <= runs; run++) await recordRun(db.driver, run, 3600);
}

/** As a scheduler with the plugin does between its steps. */
export async function catchUp({ db }: Deployment, shape: Shape) {
  while (!shape.first && (await tend(db.driver, ruleInForce(shape), 3600)).more);
}

/** Returns the number of old runs. */
export async function fill(deployment: Deployment, shape: Shape) {
  const { db } = deployment;
  const { history, eventsPerRun, consumers, ready, backlog, unrelated, statistics } = shape;
  // An event's time goes by its id. Recent ones come 500 a second, and end before the clock's time.
  const start = Math.floor((Date.now() - Date.UTC(2026, 0)) / 1000) - Math.ceil(history / 500) - 60;
  const at = (id) =>
    secondsIn(db.engine, shape.recent ? `${start} + ${quotient(db.engine, `${id} + 499`, 500)}` : id);
  const assetId = (name) => db.value("SELECT id FROM asset WHERE name = ?", [name]).then(String);
  const [asset, other] = [await assetId("shared"), await assetId("unrelated")];
  const kind = `${shape.route}_${shape.catchup ? "catchup" : "plain"}_${shape.batched ? "batched" : "unbatched"}_`;
  const emit = async (after, count, payloadBytes) => {
    const spread =
      shape.aliasedAssets > 1 ? `${SPREAD_FROM} + 1 + (${after} + n) % ${shape.aliasedAssets}` : asset;
    await addEvents(db, { after, count, asset: spread, payloadBytes, at });
    if (shape.route !== "alias") return;
    await db.query(`INSERT INTO asset_alias_asset_event (alias_id, event_id)
                    SELECT asset_alias.id, e.id FROM asset_alias CROSS JOIN asset_event AS e WHERE e.id > ${after}`);
  };

  await empty(deployment);
  // Or the plugin would rightly give back the queue rows that the consumers with no news lack.
  await db.query(`UPDATE dag SET is_paused = dag_id IN (
                    SELECT ${joined(db.engine, kind, "n")} FROM ${series(db.engine, consumers)} WHERE n > ${ready})`);
  await db.query(`DELETE FROM asset_alias_asset WHERE asset_id > ${SPREAD_FROM}`);
  if (shape.aliasedAssets > 1)
    await db.query(`INSERT INTO asset_alias_asset (alias_id, asset_id)
                    SELECT id, ${SPREAD_FROM} + n FROM asset_alias CROSS JOIN ${series(db.engine, shape.aliasedAssets)}`);
  if (shape.route === "partitioned") {
    await deployment.drive("../bench/step/emit_keyed.py", `${backlog}`);
    return gatherStatistics(db).then(() => 0);
  }
  const runs = Math.ceil(history / eventsPerRun) * consumers;
  if (history) {
    await emit(0, history, 2);
    const [consumer, turn] = [`1 + (n - 1) % ${consumers}`, quotient(db.engine, "n - 1", consumers)];
    await db.query(
      `INSERT INTO dag_run (id, dag_id, run_id, run_type, state, run_after, log_template_id)
       SELECT n, ${joined(db.engine, kind, consumer)}, n, 'asset_triggered', 'success',
         ${at(`(${turn} + 1) * ${eventsPerRun}`)}, (SELECT MAX(id) FROM log_template)
       FROM ${series(db.engine, runs)}`,
    );
    await db.query(
      `INSERT INTO dagrun_asset_event (dag_run_id, event_id)
       SELECT ${quotient(db.engine, "id - 1", eventsPerRun)} * ${consumers} + n, id
       FROM asset_event CROSS JOIN ${series(db.engine, consumers)} ORDER BY 1, 2`,
    );
    if (db.engine === "postgres") await db.query(`SELECT setval('dag_run_id_seq', ${runs})`);
    if (!shape.first) await markOldRuns(deployment, runs, shape);
  }
  if (statistics === "stale") await gatherStatistics(db);

  if (unrelated) await addEvents(db, { after: history, count: unrelated, asset: other });
  const before = history + unrelated;
  // The scheduler has seen those, and a backlog beyond the cap, before this step.
  await catchUp(deployment, shape);
  if (backlog === 0) return runs;
  await emit(before, backlog, shape.cap ? 2 : 512);
  const eachEvent = shape.release >= "3.4";
  await db.query(
    `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at${eachEvent ? ", asset_event_id" : ""})
     SELECT ${joined(db.engine, kind, "n")}, asset_id, timestamp${eachEvent ? ", id" : ""}
     FROM asset_event CROSS JOIN ${series(db.engine, ready)}
     WHERE id > ${eachEvent ? before : before + backlog - 1}`,
  );
  if (isDraining(shape)) await catchUp(deployment, shape);
  if (statistics === "fresh") await gatherStatistics(db);
  return runs;
}

/** With `size` Dags of the plainest kind, and `others` of each other kind. */
export async function deployFleet(release: string, serverUrl: string, size: number, others: number) {
  const sizes = { FLEET_SIZE: `${size}`, FLEET_OTHERS: `${others}` };
  const deployment = await deploy(release, serverUrl, "../bench/step/fleet.py", sizes);
  const { db } = deployment;
  // The Dags are older than their history. Otherwise every step would take them for newly changed.
  for (const table of ["dag_version", "dag_schedule_asset_reference", "dag_schedule_asset_alias_reference"]) {
    await db.query(`UPDATE ${table} SET created_at = ${secondsIn(db.engine, 0)}`);
  }
  await db.query(`INSERT INTO asset_alias_asset (alias_id, asset_id)
                  SELECT asset_alias.id, asset.id FROM asset_alias CROSS JOIN asset WHERE asset.name = 'shared'`);
  return deployment;
}

/** For shapes whose alias has more than one asset. */
export async function addSpreadAssets({ db }: Deployment) {
  const [name, longAgo] = [joined(db.engine, "spread-", "n"), secondsIn(db.engine, 0)];
  await db.query(`INSERT INTO asset (id, name, uri, ${db.engine === "mysql" ? "`group`" : '"group"'}, extra, created_at, updated_at)
                  SELECT ${SPREAD_FROM} + n, ${name}, ${name}, 'asset', '{}', ${longAgo}, ${longAgo}
                  FROM ${series(db.engine, SPREAD_ASSETS)}`);
}
