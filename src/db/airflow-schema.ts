// Recognises an Airflow database by its structure, which also covers revisions that we have not seen.

import { AssetLinkError, ErrorCode } from "../errors.js";
import type { Session } from "./dialects/dialect.js";
import { runQuery } from "./template.js";

export const RULES = ["window", "partition", "queue", "unconsumed"] as const;
export type Rule = (typeof RULES)[number];

export type AirflowRelease = "3.0" | "3.1" | "3.2" | "3.3" | "3.4";

/** Newest first: a column that the release added, the rules that fit it, and its known revisions. */
const RELEASES: { release: AirflowRelease; sign: string; rules: Rule[]; revisions: string[] }[] = [
  {
    release: "3.4",
    sign: "asset_dag_run_queue.asset_event_id",
    rules: ["queue", "partition"],
    revisions: ["b4f1a7d2c903"],
  },
  {
    release: "3.3",
    sign: "asset_partition_dag_run.partition_date",
    rules: ["window", "partition", "unconsumed"],
    revisions: ["d2f4e1b3c5a7"],
  },
  {
    release: "3.2",
    sign: "asset_partition_dag_run.id",
    rules: ["window", "partition", "unconsumed"],
    revisions: ["1d6611b6ab7c"],
  },
  {
    release: "3.1",
    sign: "dag_run.triggering_user_name",
    rules: ["window", "unconsumed"],
    revisions: ["cc92b33c6709", "509b94a1042d"],
  },
  {
    release: "3.0",
    sign: "dag_run.run_after",
    rules: ["window", "unconsumed"],
    revisions: ["29ce7909c52b", "fe199e1abd77"],
  },
];

export interface Catalog {
  schema: string;
  /** Takes `table` or `table.column`. */
  has(name: string): boolean;
}

export interface AirflowSchema extends Catalog {
  release: AirflowRelease;
  rules: Rule[];
  revisions: string[];
}

export async function readCatalog(session: Session): Promise<Catalog> {
  type Column = { schema_name: string; table_name: string; column_name: string };
  const columns = await runQuery<Column>(session, "catalog.columns");
  const names = new Set(columns.flatMap((row) => [row.table_name, `${row.table_name}.${row.column_name}`]));
  return { schema: columns[0]?.schema_name ?? "", has: (name) => names.has(name) };
}

export async function readAirflowSchema(session: Session): Promise<AirflowSchema> {
  const catalog = await readCatalog(session);
  const isAirflow3 = catalog.has("dagrun_asset_event") && catalog.has("dag_run.run_after");
  const found = RELEASES.find(({ sign }) => catalog.has(sign));
  if (isAirflow3 && found) return { ...catalog, ...found };
  const problem = catalog.has("dataset_event")
    ? "this is an Airflow 2 database; upgrade it to Airflow 3 first"
    : `this account sees no Airflow 3 tables here; check the database and schema, or run "airflow db migrate" first`;
  throw new AssetLinkError(ErrorCode.SchemaDoesNotFit, problem);
}
