// Works out which routine Airflow's own rule calls for, and with what arguments.
import { inflateSync } from "node:zlib";
import { type AirflowSchema, type Rule, readAirflowSchema } from "../db/airflow-schema.js";
import type { DatabaseOptions } from "../db/database.js";
import type { Session, Values } from "../db/dialects/dialect.js";
import { runQuery } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { type Id, requireBetween, requireBoolean, requireInteger } from "./arguments.js";
import { findRun, type RunIdentity, type RunName } from "./find-run.js";

export const DEFAULT_LOOKBACK_SECONDS = 3600;

export interface RuleOptions extends DatabaseOptions {
  /** By default, the rule that Airflow uses for this run and schema. */
  rule?: Rule;
  /** By default, the serialized Dag's. */
  catchup?: boolean;
  /** For `window`. By default true before Airflow 3.3, and `catchup` on it. Airflow 3.3.0 itself needs true. */
  includeBacklog?: boolean;
  /** For `partition`. By default, the one that fired for the run or is pending with its key. */
  partitionRunId?: Id;
  /** For `unconsumed`. An hour by default. */
  lookbackSeconds?: number;
}

export interface Plan extends RunIdentity {
  rule: Rule;
  /** The routine's arguments after `dag_run_id`. */
  arguments: Values;
}

export async function readCatchup(
  session: Session,
  airflow: AirflowSchema,
  dagId: string,
): Promise<boolean | undefined> {
  type Serialized = { catchup: string | null; compressed: string | null };
  const [row] = airflow.has("serialized_dag")
    ? await runQuery<Serialized>(session, "catalog.catchup", { dag_id: dagId })
    : [];
  if (!row?.compressed) return row && row.catchup === "true";
  const { dag }: { dag: { catchup?: boolean } } = JSON.parse(
    inflateSync(Buffer.from(row.compressed, "hex")).toString(),
  );
  return dag.catchup === true;
}

async function findPartition(session: Session, dagRunId: number, given?: Id): Promise<number> {
  const rows = await (given === undefined
    ? runQuery<{ id: number }>(session, "inspect/lookups.partitions_of_run", { dag_run_id: dagRunId })
    : runQuery<{ id: number }>(session, "inspect/lookups.partition", {
        partition_run_id: requireInteger("partition_run_id", given),
      }));
  const [id, ...others] = rows.map((row) => Number(row.id));
  if (id === undefined) {
    const which =
      given === undefined ? "has fired for this run or is pending with its key" : `has id ${given}`;
    throw new AssetLinkError(
      ErrorCode.NotFound,
      `no partition ${which}; see the table asset_partition_dag_run`,
    );
  }
  if (others.length === 0) return id;
  throw new AssetLinkError(
    ErrorCode.BadArgument,
    `partitions ${[id, ...others].join(", ")} all have this run's key; name one`,
  );
}

function refuseUnused(rule: Rule, options: RuleOptions): void {
  const meantFor: [unknown, string, Rule][] = [
    [options.includeBacklog, "include_backlog", "window"],
    [options.partitionRunId, "partition_run_id", "partition"],
    [options.lookbackSeconds, "lookback_seconds", "unconsumed"],
  ];
  for (const [value, name, owner] of meantFor) {
    if (value === undefined || owner === rule) continue;
    throw new AssetLinkError(
      ErrorCode.BadArgument,
      `${name} is for the ${owner} rule, and this is the ${rule} rule`,
    );
  }
}

export async function planLink(session: Session, name: RunName, options: RuleOptions): Promise<Plan> {
  const airflow = await readAirflowSchema(session);
  const { identity, partitioned } = await findRun(session, name);
  const usual = airflow.rules.includes("queue") ? "queue" : "window";
  const rule = options.rule ?? (partitioned || options.partitionRunId !== undefined ? "partition" : usual);
  if (!airflow.rules.includes(rule)) {
    const message = `the ${rule} rule does not fit Airflow ${airflow.release}; use ${airflow.rules.join(" or ")}`;
    throw new AssetLinkError(ErrorCode.SchemaDoesNotFit, message);
  }
  refuseUnused(rule, options);

  const catchup = async (unknown: boolean): Promise<boolean> =>
    requireBoolean(
      "catchup",
      options.catchup ?? (await readCatchup(session, airflow, identity.dag_id)) ?? unknown,
    );
  const lookback = options.lookbackSeconds ?? DEFAULT_LOOKBACK_SECONDS;
  const argumentsFor: Record<Rule, () => Promise<Values>> = {
    window: async () => ({
      include_backlog: requireBoolean(
        "include_backlog",
        options.includeBacklog ?? (airflow.release !== "3.3" || (await catchup(true))),
      ),
    }),
    partition: async () => ({
      partition_run_id: await findPartition(session, identity.dag_run_id, options.partitionRunId),
    }),
    queue: async () => ({ catchup: await catchup(false) }),
    unconsumed: async () => ({
      catchup: await catchup(false),
      lookback_seconds: requireInteger(
        "lookback_seconds",
        requireBetween("lookback_seconds", lookback, 0, 2 ** 31 - 1),
      ),
    }),
  };
  return { ...identity, rule, arguments: await argumentsFor[rule]() };
}
