// The table rights that calling each rule takes. UPDATE is only for row locks.
import type { TableRight } from "./dialects/dialect.js";
import type { Rule } from "./routines.js";

const SCHEDULE = [
  "SELECT asset_dag_run_queue.asset_id",
  "SELECT dag_schedule_asset_reference.dag_id",
  "SELECT dag_schedule_asset_alias_reference.dag_id",
  "SELECT asset_alias_asset_event.event_id",
];
const DAG = ["SELECT dag.dag_id", "UPDATE dag.dag_id"];
const EVERY_RULE = [
  "SELECT dag_run.id",
  "UPDATE dag_run.id",
  "SELECT asset_event.id",
  "SELECT dagrun_asset_event.event_id",
  "INSERT dagrun_asset_event.event_id",
];
const BY_RULE: Record<Rule, string[]> = {
  window: SCHEDULE,
  partition: [
    "SELECT asset_partition_dag_run.id",
    "UPDATE asset_partition_dag_run.id",
    "SELECT partitioned_asset_key_log.id",
  ],
  queue: [...SCHEDULE, ...DAG, "UPDATE asset_dag_run_queue.asset_id", "DELETE asset_dag_run_queue.asset_id"],
  unconsumed: [
    ...SCHEDULE,
    ...DAG,
    "SELECT asset.id",
    "SELECT dag_schedule_asset_name_reference.dag_id",
    "SELECT dag_schedule_asset_uri_reference.dag_id",
  ],
};

export function rightsToCall(rules: Rule[]): TableRight[] {
  return [...new Set([...EVERY_RULE, ...rules.flatMap((rule) => BY_RULE[rule])])].map((entry) => {
    const [right, table, column] = entry.split(/[ .]/);
    return { right, table, column } as TableRight;
  });
}
