// The part of Airflow's schema that the package reads. test/airflow compares it with real releases.
import type { Connection } from "./connection.js";

export const SHAPES = ["3.0", "3.1", "3.2", "3.3", "3.4"];

const TYPES = {
  sqlite: {
    serial: "INTEGER NOT NULL",
    id: "VARCHAR(250)",
    name: "VARCHAR(1500)",
    time: "TIMESTAMP",
    json: "JSON",
    bytes: "BLOB",
  },
  postgres: {
    serial: "SERIAL",
    id: "VARCHAR(250)",
    name: "VARCHAR(1500)",
    time: "TIMESTAMPTZ",
    json: "JSON",
    bytes: "BYTEA",
  },
  mysql: {
    serial: "INTEGER NOT NULL AUTO_INCREMENT",
    id: "VARCHAR(250) COLLATE utf8mb3_bin",
    name: "VARCHAR(1500) COLLATE latin1_general_cs",
    time: "TIMESTAMP(6)",
    json: "JSON",
    bytes: "BLOB",
  },
};

const RANDOM_ID = {
  sqlite: "hex(randomblob(16))",
  postgres: "gen_random_uuid()",
  mysql: "REPLACE(UUID(), '-', '')",
};

const references = (column, table, key = "id") =>
  `FOREIGN KEY (${column}) REFERENCES ${table} (${key}) ON DELETE CASCADE`;

/** Each table's `parts` of CREATE TABLE and its named `indexes`, parents first. */
export function airflowTables(engine, shape: string) {
  const { serial, id, name, time, json, bytes } = TYPES[engine];
  const since = (release, ...parts) => (shape >= release ? parts : []);
  const reference = (kind, column, type, parent?, more = []) => ({
    parts: [
      `${column} ${type} NOT NULL, dag_id ${id} NOT NULL, created_at ${time} NOT NULL`,
      ...more,
      `PRIMARY KEY (${column}, dag_id)`,
      references("dag_id", "dag", "dag_id"),
      ...(parent ? [references(column, parent)] : []),
    ],
    indexes: { [`idx_dag_schedule_${kind}_reference_dag_id`]: "dag_id" },
  });
  const partitions = {
    asset_partition_dag_run: {
      parts: [
        `id ${serial}, target_dag_id ${id} NOT NULL, created_dag_run_id INTEGER`,
        `partition_key ${id} NOT NULL, created_at ${time} NOT NULL`,
        ...since("3.3", `partition_date ${time}`),
        "PRIMARY KEY (id)",
        references("created_dag_run_id", "dag_run"),
      ],
    },
    partitioned_asset_key_log: {
      parts: [
        `id ${serial}, asset_event_id INTEGER NOT NULL, asset_partition_dag_run_id INTEGER NOT NULL`,
        `target_dag_id ${id}`,
        "PRIMARY KEY (id)",
      ],
      indexes: shape >= "3.3" ? { idx_pakl_apdr_id: "asset_partition_dag_run_id" } : {},
    },
  };
  const request = `${engine === "postgres" ? "JSONB" : json} NOT NULL, PRIMARY KEY (id)`;
  const callbacks =
    shape >= "3.2"
      ? {
          callback: {
            parts: [`id ${engine === "postgres" ? "UUID" : "CHAR(32)"} NOT NULL, data ${request}`],
          },
        }
      : { callback_request: { parts: [`id ${serial}, callback_data ${request}`] } };
  const teams = {
    dag_bundle: { parts: [`name ${id} NOT NULL, PRIMARY KEY (name)`] },
    team: { parts: ["name VARCHAR(50) NOT NULL, PRIMARY KEY (name)"] },
    dag_bundle_team: {
      parts: [
        `dag_bundle_name ${id} NOT NULL, team_name VARCHAR(50) NOT NULL`,
        "PRIMARY KEY (dag_bundle_name, team_name), UNIQUE (dag_bundle_name)",
        references("dag_bundle_name", "dag_bundle", "name"),
        references("team_name", "team", "name"),
      ],
      indexes: { idx_dag_bundle_team_team_name: "team_name" },
    },
  };
  return {
    alembic_version: { parts: ["version_num VARCHAR(32) NOT NULL, PRIMARY KEY (version_num)"] },
    ...(shape >= "3.3" && teams),
    dag: {
      parts: [
        `dag_id ${id} NOT NULL, is_paused BOOLEAN, is_stale BOOLEAN, has_import_errors BOOLEAN`,
        `max_active_runs INTEGER, asset_expression ${json}, next_dagrun_create_after ${time}, last_parsed_time ${time}`,
        ...since("3.2", "timetable_partitioned BOOLEAN, exceeds_max_non_backfill BOOLEAN"),
        ...since("3.4", "timetable_asset_gated BOOLEAN, is_draining BOOLEAN"),
        ...since("3.3", `bundle_name ${id}, FOREIGN KEY (bundle_name) REFERENCES dag_bundle (name)`),
        "PRIMARY KEY (dag_id)",
      ],
      indexes: {
        idx_next_dagrun_create_after: "next_dagrun_create_after",
        ...(shape >= "3.4" && { idx_dag_is_draining: "is_draining" }),
      },
    },
    dag_tag: {
      parts: [
        `name VARCHAR(100) NOT NULL, dag_id ${id} NOT NULL, PRIMARY KEY (name, dag_id)`,
        references("dag_id", "dag", "dag_id"),
      ],
      indexes: { idx_dag_tag_dag_id: "dag_id" },
    },
    dag_version: {
      parts: [
        `id ${engine === "postgres" ? "UUID" : "CHAR(32)"} NOT NULL DEFAULT (${RANDOM_ID[engine]})`,
        `version_number INTEGER NOT NULL, dag_id ${id} NOT NULL, created_at ${time} NOT NULL`,
        "PRIMARY KEY (id), UNIQUE (dag_id, version_number)",
        references("dag_id", "dag", "dag_id"),
      ],
    },
    serialized_dag: {
      parts: [
        // Unlike every other dag_id, this one has the database's own collation on MySQL.
        "dag_id VARCHAR(250) NOT NULL",
        `data ${engine === "postgres" && shape >= "3.2" ? "JSONB" : json}`,
        `data_compressed ${bytes}, created_at ${time} NOT NULL, last_updated ${time}`,
      ],
      indexes: shape >= "3.4" ? { idx_serialized_dag_dag_id_created_at: "dag_id, created_at" } : {},
    },
    dag_run: {
      parts: [
        `id ${serial}, dag_id ${id} NOT NULL, run_id ${id} NOT NULL, run_type VARCHAR(50) NOT NULL`,
        `state VARCHAR(50), run_after ${time} NOT NULL, queued_at ${time}, start_date ${time}, end_date ${time}`,
        `logical_date ${time}, data_interval_start ${time}, data_interval_end ${time}`,
        "clear_number INTEGER DEFAULT 0",
        ...since("3.1", "triggering_user_name VARCHAR(512)"),
        ...since("3.2", `partition_key ${id}, created_at ${time}`),
        "PRIMARY KEY (id), UNIQUE (dag_id, run_id), UNIQUE (dag_id, logical_date)",
      ],
      indexes: {
        idx_dag_run_dag_id: "dag_id",
        dag_id_state: "dag_id, state",
        idx_dag_run_run_after: "run_after",
        idx_dag_run_queued_dags: "state, dag_id",
        idx_dag_run_running_dags: "state, dag_id",
      },
    },
    asset: {
      parts: [
        `id ${serial}, name ${name} NOT NULL, uri ${name} NOT NULL, extra ${json} DEFAULT ('{}')`,
        `${engine === "mysql" ? "`group`" : '"group"'} ${name} DEFAULT 'asset'`,
        "PRIMARY KEY (id), UNIQUE (name, uri)",
      ],
      indexes: shape >= "3.4" ? { idx_asset_uri: "uri" } : {},
    },
    asset_alias: { parts: [`id ${serial}, name ${name} NOT NULL, PRIMARY KEY (id), UNIQUE (name)`] },
    asset_active: {
      parts: [
        `name ${name} NOT NULL, uri ${name} NOT NULL, PRIMARY KEY (name, uri), UNIQUE (name), UNIQUE (uri)`,
        references("name, uri", "asset", "name, uri"),
      ],
    },
    asset_alias_asset: {
      parts: [
        "alias_id INTEGER NOT NULL, asset_id INTEGER NOT NULL, PRIMARY KEY (alias_id, asset_id)",
        references("alias_id", "asset_alias"),
        references("asset_id", "asset"),
      ],
      indexes: { idx_asset_alias_asset_alias_id: "alias_id", idx_asset_alias_asset_asset_id: "asset_id" },
    },
    asset_event: {
      parts: [
        `id ${serial}, asset_id INTEGER NOT NULL, extra ${json} NOT NULL`,
        `source_task_id ${id}, source_dag_id ${id}, source_run_id ${id}, source_map_index INTEGER DEFAULT -1`,
        `timestamp ${time} NOT NULL`,
        ...since("3.2", `partition_key ${id}`),
        ...since("3.4", `source_task_instance_id ${engine === "postgres" ? "UUID" : "CHAR(32)"}`),
        "PRIMARY KEY (id)",
      ],
      indexes: {
        idx_asset_id_timestamp: "asset_id, timestamp",
        ...(shape >= "3.4" && {
          idx_asset_event_asset_id_partition_key: "asset_id, partition_key",
          idx_asset_event_source_ti: "source_task_instance_id",
        }),
      },
    },
    asset_alias_asset_event: {
      parts: [
        "alias_id INTEGER NOT NULL, event_id INTEGER NOT NULL, PRIMARY KEY (alias_id, event_id)",
        references("alias_id", "asset_alias"),
        references("event_id", "asset_event"),
      ],
      indexes: {
        idx_asset_alias_asset_event_alias_id: "alias_id",
        idx_asset_alias_asset_event_event_id: "event_id",
      },
    },
    dagrun_asset_event: {
      parts: [
        "dag_run_id INTEGER NOT NULL, event_id INTEGER NOT NULL, PRIMARY KEY (dag_run_id, event_id)",
        references("dag_run_id", "dag_run"),
        references("event_id", "asset_event"),
      ],
      indexes: {
        idx_dagrun_asset_events_dag_run_id: "dag_run_id",
        idx_dagrun_asset_events_event_id: "event_id",
      },
    },
    dag_schedule_asset_reference: reference(
      "asset",
      "asset_id",
      "INTEGER",
      "asset",
      since("3.3", `allow_producer_teams ${json}, allow_global_producers BOOLEAN`),
    ),
    task_outlet_asset_reference: {
      parts: [
        `asset_id INTEGER NOT NULL, dag_id ${id} NOT NULL, task_id ${id} NOT NULL`,
        ...since("3.3", `allow_consumer_teams ${json}, allow_global_consumers BOOLEAN`),
        "PRIMARY KEY (asset_id, dag_id, task_id)",
        references("asset_id", "asset"),
        references("dag_id", "dag", "dag_id"),
      ],
      indexes: { idx_task_outlet_asset_reference_dag_id: "dag_id" },
    },
    dag_schedule_asset_alias_reference: reference("asset_alias", "alias_id", "INTEGER", "asset_alias"),
    dag_schedule_asset_name_reference: reference("asset_name", "name", name),
    dag_schedule_asset_uri_reference: reference("asset_uri", "uri", name),
    asset_dag_run_queue: {
      parts: [
        `asset_id INTEGER NOT NULL, target_dag_id ${id} NOT NULL, created_at ${time} NOT NULL`,
        ...since("3.4", "asset_event_id INTEGER NOT NULL", references("asset_event_id", "asset_event")),
        `PRIMARY KEY (${shape >= "3.4" ? "target_dag_id, asset_event_id" : "asset_id, target_dag_id"})`,
        references("asset_id", "asset"),
        references("target_dag_id", "dag", "dag_id"),
      ],
      indexes:
        shape >= "3.4"
          ? { idx_adrq_asset_id: "asset_id" }
          : { idx_asset_dag_run_queue_target_dag_id: "target_dag_id" },
    },
    ...(shape >= "3.2" && partitions),
    ...callbacks,
  };
}

const REVISIONS = {
  "3.0": "fe199e1abd77",
  "3.1": "509b94a1042d",
  "3.2": "1d6611b6ab7c",
  "3.3": "d2f4e1b3c5a7",
  "3.4": "b4f1a7d2c903",
};

// MySQL has no partial indexes, and gets these in full.
const PARTIAL_INDEXES = {
  idx_dag_run_queued_dags: "WHERE state='queued'",
  idx_dag_run_running_dags: "WHERE state='running'",
};

export async function createAirflowTables(connection: Connection, shape: string) {
  for (const [table, { parts, indexes = {} }] of Object.entries(airflowTables(connection.engine, shape))) {
    await connection.query(`CREATE TABLE ${table} (${parts.join(", ")})`);
    for (const [index, columns] of Object.entries<string>(indexes)) {
      const where = connection.engine === "mysql" ? "" : (PARTIAL_INDEXES[index] ?? "");
      await connection.query(`CREATE INDEX ${index} ON ${table} (${columns}) ${where}`);
    }
  }
  await connection.insert("alembic_version", [{ version_num: REVISIONS[shape] }]);
}
