import { say } from "../catalogue.js";
import { type Database, type DatabaseOptions, whileReading, withSession } from "../db/database.js";
import type { DialectName, Session, TableRight } from "../db/dialects/dialect.js";
import { Survey } from "../db/survey.js";
import type { Rule } from "../link/choose-rule.js";
import { isDamaged, type RoutineState, readInstallation } from "./state.js";

export type AirflowRelease = "3.0" | "3.1" | "3.2" | "3.3" | "3.4";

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
  const survey = await new Survey(session).learn("inspect/survey.tables", "inspect/status.revision");
  const { schema_name, airflow_release, revision, is_known_revision, rules, has_ledger } = survey.values;
  const { applied, pending, unknown, routines } = await readInstallation(session, has_ledger);
  const onTables: string[] = [];
  for (const right of await survey.ask<TableRight>("inspect/status.rights"))
    if (!(await session.installer.hasRight(right)))
      onTables.push(`${right.privilege} on ${right.table_name}`);
  const missing_rights = routines
    .filter(({ callable }) => !callable)
    .map(({ migration }) => `EXECUTE on ${migration.routine}`)
    .concat(onTables.sort());
  const warning = say("remarks", "unknown_revision", { airflow_release, revision: revision ?? "(none)" });
  return {
    ok: [pending, unknown, routines.filter(isDamaged), missing_rights].every(({ length }) => length === 0),
    dialect: session.dialect.name,
    schema: String(schema_name),
    airflow: { release: airflow_release, revision } as Status["airflow"],
    rules: String(rules).split(", ") as Rule[],
    migrations: { applied, pending, unknown },
    routines: routines.map(({ migration, state }) => ({ name: migration.routine, state })),
    missing_rights,
    warnings: is_known_revision ? [] : [warning],
  };
}

export function status(database: Database, options: DatabaseOptions = {}): Promise<Status> {
  return withSession(database, options, (session) => whileReading(session, () => readStatus(session)));
}
