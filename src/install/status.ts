import { type AirflowRelease, type Rule, readAirflowSchema } from "../db/airflow-schema.js";
import { type Database, type DatabaseOptions, whileReading, withSession } from "../db/database.js";
import type { DialectName, Session } from "../db/dialects/dialect.js";
import { runQuery } from "../db/template.js";
import { missingTableRights } from "./rights.js";
import { isDamaged, type RoutineState, readInstallation } from "./state.js";

export interface Status {
  /** Everything is installed as shipped, as far as this account can see, and it may call it. */
  ok: boolean;
  dialect: DialectName;
  schema: string;
  airflow: { release: AirflowRelease; revision: string | null };
  rules: Rule[];
  migrations: { applied: string[]; pending: string[]; unknown: string[] };
  routines: { name: string; state: RoutineState }[];
  missing_rights: string[];
  warnings: string[];
}

async function readStatus(session: Session): Promise<Status> {
  const airflow = await readAirflowSchema(session);
  const { applied, pending, unknown, routines } = await readInstallation(session, airflow);
  const [version] = airflow.has("alembic_version")
    ? await runQuery<{ version_num: string }>(session, "inspect/lookups.revision")
    : [];
  const revision = version?.version_num ?? null;

  const missingRights = routines
    .filter(({ callable }) => !callable)
    .map(({ migration }) => `EXECUTE on ${migration.routine}`);
  missingRights.push(...(await missingTableRights(session, airflow.rules)));
  const damaged = routines.filter(isDamaged);
  const unknownRevision = `Airflow revision ${revision ?? "(none)"} is not one this package knows; its tables look like ${airflow.release}'s`;
  return {
    ok: [pending, unknown, damaged, missingRights].every((problems) => problems.length === 0),
    dialect: session.dialect.name,
    schema: airflow.schema,
    airflow: { release: airflow.release, revision },
    rules: airflow.rules,
    migrations: { applied, pending, unknown },
    routines: routines.map(({ migration, state }) => ({ name: migration.routine, state })),
    missing_rights: missingRights,
    warnings: airflow.revisions.includes(revision ?? "") ? [] : [unknownRevision],
  };
}

export function status(database: Database, options: DatabaseOptions = {}): Promise<Status> {
  return withSession(database, options, (session) => whileReading(session, () => readStatus(session)));
}
