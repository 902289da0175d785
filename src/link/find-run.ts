import type { Session } from "../db/dialects/dialect.js";
import { runQuery } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { type Id, requireInteger } from "./arguments.js";

/** `dag_run.id`, or the names that Airflow shows. */
export type RunName = Id | { dagId: string; runId: string };

export interface RunIdentity {
  dag_run_id: number;
  dag_id: string;
  run_id: string;
}

export interface Run {
  identity: RunIdentity;
  partitioned: boolean;
}

async function idOf(session: Session, name: RunName): Promise<Id> {
  if (typeof name !== "object" || name === null) return requireInteger("dag_run_id", name);
  const { dagId, runId } = name;
  const [row] = await runQuery<{ id: number }>(session, "inspect/lookups.run_by_name", {
    dag_id: dagId,
    run_id: runId,
  });
  if (row) return row.id;
  throw new AssetLinkError(
    ErrorCode.NotFound,
    `Dag "${dagId}" has no run "${runId}"; see "airflow dags list-runs"`,
  );
}

export async function findRun(session: Session, name: RunName): Promise<Run> {
  type Found = { dag_id: string; run_id: string; partition_key: string | null };
  const id = await idOf(session, name);
  const [row] = await runQuery<Found>(session, "inspect/lookups.run", { dag_run_id: id });
  if (!row) {
    throw new AssetLinkError(
      ErrorCode.NotFound,
      `no Dag run has id ${id}; give dag_run.id, or the Dag and run id`,
    );
  }
  return {
    identity: { dag_run_id: Number(id), dag_id: row.dag_id, run_id: row.run_id },
    partitioned: row.partition_key !== null,
  };
}
