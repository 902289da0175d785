// Small database states, written briefly. The Dag is "consumer" unless a row names another.
import type { Connection } from "./connection.js";

/** New York's 1:00 to 2:00 comes twice on this day, and the second begins an hour after this. */
const ORIGIN = Date.UTC(2026, 10, 1, 5);

/** UTC text for a number of seconds from the origin, to the microsecond. Text is kept. */
export function utc(at: number | string) {
  if (typeof at === "string") return at;
  const microseconds = Math.round(at * 1e6);
  const seconds = Math.floor(microseconds / 1e6);
  const whole = new Date(ORIGIN + seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
  return `${whole}.${String(microseconds - seconds * 1e6).padStart(6, "0")}`;
}

/** The seconds from the origin to the present, by the database's clock. */
export const present = () => Math.floor((Date.now() - ORIGIN) / 1000);

export const iso = (at: number) => `${utc(at).replace(" ", "T")}Z`;

export const DAG = "consumer";
export const LONG_AGO = -86_400;

export async function insertBasics(db: Connection) {
  const dags = [DAG, "Consumer", "other"];
  await db.insert(
    "dag",
    dags.map((dag_id) => ({ dag_id, is_paused: false, is_stale: false })),
  );
  await db.insert(
    "asset",
    [1, 2, 3].map((id) => ({ id, name: `a${id}`, uri: `s3://a${id}` })),
  );
  await db.insert(
    "asset_alias",
    [1, 2].map((id) => ({ id, name: `x${id}` })),
  );
}

export async function insertState(db: Connection, shape: string, state) {
  const { references = [], events = [], runs = [], queue = [], partitions = [], dags = {} } = state;
  const time = (at) => (at === undefined ? null : utc(at) + (db.engine === "postgres" ? "+00" : ""));
  const keyed = (key) => (shape >= "3.2" ? { partition_key: key } : {});

  // Each Dag that has a team gets a bundle of the team's name.
  const names = [...new Set(Object.values<string>(state.teams ?? {}))];
  for (const name of names) {
    await db.insert("dag_bundle", [{ name }]);
    await db.insert("team", [{ name }]);
    await db.insert("dag_bundle_team", [{ dag_bundle_name: name, team_name: name }]);
  }
  for (const [dag, team] of Object.entries(state.teams ?? {})) {
    await db.query("UPDATE dag SET bundle_name = ? WHERE dag_id = ?", [team, dag]);
  }
  for (const [dag, columns] of Object.entries(dags)) {
    for (const [column, value] of Object.entries(columns)) {
      await db.query(`UPDATE dag SET ${column} = ? WHERE dag_id = ?`, [value, dag]);
    }
  }
  for (const { dag = DAG, at = LONG_AGO, asset, alias, name, uri } of references) {
    const add = (kind, key) =>
      db.insert(`dag_schedule_${kind}_reference`, [{ ...key, dag_id: dag, created_at: time(at) }]);
    if (asset) await add("asset", { asset_id: asset });
    if (alias) await add("asset_alias", { alias_id: alias });
    if (name) await add("asset_name", { name: `a${name}` });
    if (uri) await add("asset_uri", { uri: `s3://a${uri}` });
  }
  await db.insert(
    "asset_event",
    events.map(({ id, at = id, asset = 1, key, from, extra = "{}" }) => ({
      id,
      asset_id: asset,
      extra,
      source_dag_id: from,
      source_task_id: from && "emit",
      timestamp: time(at),
      ...keyed(key),
    })),
  );
  await db.insert(
    "asset_alias_asset_event",
    events.flatMap(({ id, aliases = [] }) => aliases.map((alias_id) => ({ alias_id, event_id: id }))),
  );
  await db.insert(
    "dag_run",
    runs.map(
      ({
        id,
        at,
        dag = DAG,
        type = "asset_triggered",
        key,
        started,
        created,
        cleared,
        name,
        state,
        ended,
      }) => ({
        id,
        dag_id: dag,
        run_id: name ?? `run-${id}`,
        state,
        run_type: type,
        run_after: time(at),
        start_date: time(started),
        end_date: time(ended),
        queued_at: time(cleared ?? created),
        clear_number: cleared === undefined ? 0 : 1,
        ...(shape >= "3.2" && { created_at: time(created) }),
        ...keyed(key),
      }),
    ),
  );
  await db.insert(
    "dagrun_asset_event",
    runs.flatMap(({ id, events = [] }) => events.map((event_id) => ({ dag_run_id: id, event_id }))),
  );
  await db.insert(
    "asset_dag_run_queue",
    queue.map(({ event, asset = 1, dag = DAG, at = 0 }) => ({
      asset_id: asset,
      target_dag_id: dag,
      created_at: time(at),
      ...(shape >= "3.4" && { asset_event_id: event }),
    })),
  );
  await db.insert(
    "asset_partition_dag_run",
    partitions.map(({ id, at = id, key = "k", dag = DAG, firedFor }) => ({
      id,
      target_dag_id: dag,
      partition_key: key,
      created_dag_run_id: firedFor,
      created_at: time(at),
    })),
  );
  await db.insert(
    "partitioned_asset_key_log",
    partitions.flatMap(({ id, dag = DAG, events = [] }) =>
      events.map((event) => ({ asset_partition_dag_run_id: id, target_dag_id: dag, asset_event_id: event })),
    ),
  );
}

/** Events on asset 1, each at its id in seconds. */
export const numbered = (...ids: number[]) => ids.map((id) => ({ id }));
export const queued = (...ids: number[]) => ids.map((event) => ({ event }));
