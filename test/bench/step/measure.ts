// One `_create_dagruns_for_dags` step of a real scheduler, with and without the plugin.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { recordRun, transaction } from "../../../src/index.js";
import { type Deployment, deploy, optionsAsEnvironment } from "../../airflow/deployment.js";
import { isInstalled } from "../../airflow/releases.js";
import { addEvents, secondsIn, series } from "../../support/bulk.js";
import { gatherStatistics, joined, quotient } from "../../support/history.js";
import { progress } from "../timing.js";
import { type Shape, shapes } from "./shapes.js";

const DRAWN_SHAPES = 36;
const RECORDED_RUNS = 20;
const FILLED = [
  "asset_dag_run_queue",
  "dagrun_asset_event",
  "asset_alias_asset_event",
  "dag_run",
  "asset_event",
  "asset_link_run",
  "asset_link_stretch",
];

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

/** Each Dag's last runs are on record: as made minutes ago, or so long ago that the step must fold them. */
async function recordOldRuns({ db }: Deployment, runs: number, { consumers, folds }: Shape) {
  const first = Math.max(1, runs + 1 - RECORDED_RUNS * consumers);
  const now = Math.floor((Date.now() - Date.UTC(2026, 0)) / 1000);
  const lately = secondsIn(db.engine, `${now - 60} - ${quotient(db.engine, `${runs} - id`, consumers)}`);
  if (!folds) await db.query(`UPDATE dag_run SET queued_at = ${lately} WHERE id >= ${first}`);
  await transaction(db.driver, async (tx) => {
    for (let run = first; run <= runs; run++) await recordRun(tx, run, 3600);
  });
}

/** Returns the number of old runs. */
async function fill(deployment: Deployment, shape: Shape) {
  const { db } = deployment;
  const { history, eventsPerRun, consumers, ready, backlog, unrelated, statistics } = shape;
  const at = (seconds) => secondsIn(db.engine, seconds);
  const assetId = (name) => db.value("SELECT id FROM asset WHERE name = ?", [name]).then(String);
  const [asset, other] = [await assetId("shared"), await assetId("unrelated")];
  const kind = `${shape.route}_${shape.catchup ? "catchup" : "plain"}_${shape.batched ? "batched" : "unbatched"}_`;
  const emit = async (after, count, payloadBytes) => {
    await addEvents(db, { after, count, asset, payloadBytes });
    if (shape.route !== "alias") return;
    await db.query(`INSERT INTO asset_alias_asset_event (alias_id, event_id)
                    SELECT asset_alias.id, e.id FROM asset_alias CROSS JOIN asset_event AS e WHERE e.id > ${after}`);
  };

  await empty(deployment);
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
    await recordOldRuns(deployment, runs, shape);
  }
  if (statistics === "stale") await gatherStatistics(db);

  if (unrelated) await addEvents(db, { after: history, count: unrelated, asset: other });
  const before = history + unrelated;
  await emit(before, backlog, shape.cap ? 2 : 512);
  const eachEvent = shape.release >= "3.4";
  await db.query(
    `INSERT INTO asset_dag_run_queue (target_dag_id, asset_id, created_at${eachEvent ? ", asset_event_id" : ""})
     SELECT ${joined(db.engine, kind, "n")}, asset_id, timestamp${eachEvent ? ", id" : ""}
     FROM asset_event CROSS JOIN ${series(db.engine, ready)}
     WHERE id > ${eachEvent ? before : before + backlog - 1}`,
  );
  if (statistics === "fresh") await gatherStatistics(db);
  return runs;
}

/** Sends the scheduler's metrics to a socket of ours, and fails unless the gauges arrive there. */
async function raceWithGauges(deployment: Deployment, oldRuns: number, waiting: number) {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  let gauges = 0;
  const gauge = new RegExp(`events_waiting\\.direct_plain_batched_\\d+:${waiting}\\|g`);
  socket.on("message", (line) => (gauges += Number(gauge.test(String(line)))));
  Object.assign(deployment.airflow.env, optionsAsEnvironment({ gauge_seconds: 1 }), {
    AIRFLOW__METRICS__STATSD_ON: "True",
    AIRFLOW__METRICS__STATSD_HOST: "127.0.0.1",
    AIRFLOW__METRICS__STATSD_PORT: `${socket.address().port}`,
  });
  const cost = await deployment.drive("../bench/step/race.py", `${oldRuns}`).finally(() => socket.close());
  if (gauges === 0) throw new Error("no gauge of the waiting events arrived");
  return { ...cost, gaugesSent: gauges };
}

const fleetOf = (shape: Shape) => `${shape.release} ${shape.gauges}`;

async function deployFleet({ release, gauges, consumers }: Shape, serverUrl: string) {
  process.env.FLEET_SIZE = `${gauges ? consumers : 200}`;
  const deployment = await deploy(release, serverUrl, "../bench/step/fleet.py");
  const { db, airflow, pluginDirectory } = deployment;
  Object.assign(airflow.env, { PYTHONPATH: pluginDirectory });
  for (const table of ["dag_schedule_asset_reference", "dag_schedule_asset_alias_reference"]) {
    await db.query(`UPDATE ${table} SET created_at = ${secondsIn(db.engine, 0)}`);
  }
  await db.query(`INSERT INTO asset_alias_asset (alias_id, asset_id)
                  SELECT asset_alias.id, asset.id FROM asset_alias CROSS JOIN asset WHERE asset.name = 'shared'`);
  return deployment;
}

export async function measureSteps(engine, serverUrl, { only, seed, capped }) {
  const wanted = shapes(seed, DRAWN_SHAPES).filter(
    (shape) =>
      shape.engine === engine &&
      Boolean(shape.cap) === capped &&
      new RegExp(only).test(shape.name) &&
      isInstalled(shape.release),
  );
  const results = [];
  for (const fleet of new Set(wanted.map(fleetOf))) {
    const itsShapes = wanted.filter((shape) => fleetOf(shape) === fleet);
    const deployment = await deployFleet(itsShapes[0], serverUrl);
    try {
      for (const shape of itsShapes) {
        const oldRuns = await fill(deployment, shape);
        Object.assign(
          deployment.airflow.env,
          optionsAsEnvironment({ rule: shape.rule, max_events_per_run: shape.cap }),
        );
        const cost = shape.gauges
          ? await raceWithGauges(deployment, oldRuns, shape.backlog)
          : await deployment.drive("../bench/step/race.py", `${oldRuns}`);
        if (cost.links === 0) throw new Error(`${shape.name} made no run with events`);
        progress(
          `${Object.values(shape).join(" ")}: ${Math.round(cost.stockMs)} ms stock, ${Math.round(cost.pluginMs)} ms plugin`,
        );
        results.push({ ...shape, ...cost });
      }
    } finally {
      await deployment.remove();
    }
  }
  return results;
}
