// Rows of other Dags and other assets, for each table. A call about the consumer has no business with them.
import { secondsIn, series } from "./bulk.js";
import type { Connection } from "./connection.js";
import { joined } from "./history.js";

/** Their ids start above this. */
export const FIRST_STRANGER = 1000;

/** Each table's columns, as SQL over the row's number `n`. A row refers to those of its own number. */
export function strangers(engine: string, shape: string) {
  const [id, name, at] = [`${FIRST_STRANGER} + n`, joined(engine, "s", "n"), secondsIn(engine, "n")];
  const uuid = { postgres: "md5(CAST(n AS text))::uuid", mysql: "MD5(n)", sqlite: "printf('%032d', n)" }[
    engine
  ];
  const schedule = { dag_id: name, created_at: at };
  const ofEvent = { dag_id: name, event_at: at, event_id: id };
  return {
    dag_bundle: { name },
    team: { name },
    dag_bundle_team: { dag_bundle_name: name, team_name: name },
    dag: { dag_id: name, is_paused: "FALSE", is_stale: "FALSE" },
    dag_tag: { name, dag_id: name },
    dag_version: { version_number: 1, ...schedule },
    serialized_dag: { ...schedule, last_updated: at },
    dag_run: { id, dag_id: name, run_id: name, run_type: "'scheduled'", state: "'success'", run_after: at },
    asset: { id, name, uri: name },
    asset_alias: { id, name },
    asset_active: { name, uri: name },
    asset_alias_asset: { alias_id: id, asset_id: id },
    asset_event: { id, asset_id: id, extra: "'{}'", timestamp: at },
    asset_alias_asset_event: { alias_id: id, event_id: id },
    dagrun_asset_event: { dag_run_id: id, event_id: id },
    dag_schedule_asset_reference: { asset_id: id, ...schedule },
    task_outlet_asset_reference: { asset_id: id, dag_id: name, task_id: name },
    dag_schedule_asset_alias_reference: { alias_id: id, ...schedule },
    dag_schedule_asset_name_reference: { name, ...schedule },
    dag_schedule_asset_uri_reference: { uri: name, ...schedule },
    asset_dag_run_queue: {
      asset_id: id,
      target_dag_id: name,
      created_at: at,
      ...(shape >= "3.4" && { asset_event_id: id }),
    },
    asset_partition_dag_run: { id, target_dag_id: name, partition_key: name, created_at: at },
    partitioned_asset_key_log: {
      id,
      asset_event_id: id,
      asset_partition_dag_run_id: id,
      target_dag_id: name,
    },
    ...(shape >= "3.2" && { callback: { id: uuid, data: "'{}'" } }),
    asset_link_mark: {
      dag_id: name,
      since: at,
      event_at: at,
      event_id: id,
      alias_event_id: id,
      asset_ids: "'[]'",
      dag_run_id: id,
      run_id: name,
      run_after: at,
      linked_at: at,
    },
    asset_link_exception: { ...ofEvent, state: "'owed'" },
    asset_link_dismissal: { ...ofEvent, dismissed_at: at },
    asset_link_failed_run: {
      dag_id: name,
      run_id: "'gone'",
      dag_run_id: 0,
      failed_at: at,
      last_event_id: id,
      event_ids: "'[]'",
    },
    asset_link_pause: {
      dag_id: name,
      after_at: at,
      last_at: at,
      after_id: 0,
      last_id: id,
      asset_ids: "'[]'",
    },
    asset_link_seen_pause: { dag_id: name, first_id: id, last_id: id },
    asset_link_unqueued: { dag_id: name, event_id: id },
    asset_link_gap: { first_id: "-n", last_id: "-n", watched_until: secondsIn(engine, 3e8) },
  };
}

/** Adds the rows with numbers above `after`, up to `last`. */
export function addStrangers(db: Connection, table: string, columns: object, after: number, last: number) {
  return db.query(
    `INSERT INTO ${table} (${Object.keys(columns).join()})
     SELECT ${Object.values(columns).join()} FROM (SELECT ${after} + n AS n FROM ${series(db.engine, last - after)}) AS numbers`,
  );
}
