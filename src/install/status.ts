import { say } from "../catalogue.js";
import { type Database, type DatabaseOptions, whileReading, withSession } from "../db/database.js";
import type { DialectName, Session, TableRight } from "../db/dialects/dialect.js";
import { Survey } from "../db/survey.js";
import type { Rule } from "../link/choose-rule.js";
import type { SchedulerRule } from "../link/routines.js";
import { TABLES } from "./shipped.js";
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
  /** Whether the schedulers keep events from being lost, by the rule that they last noted. */
  protection: {
    is_protected: boolean;
    rule: SchedulerRule | null;
    noted_at: string | null;
    explanation: string;
  };
  warnings: string[];
}

async function lacking(survey: Survey, query: string): Promise<string[]> {
  const rights: string[] = [];
  for (const right of await survey.ask<TableRight>(query))
    if (!(await survey.session.installer.hasRight(right)))
      rights.push(`${right.privilege} on ${right.table_name}`);
  return rights.sort();
}

async function readStatus(session: Session): Promise<Status> {
  const survey = await new Survey(session).learn("inspect/survey.tables", "inspect/status.revision");
  const { schema_name, airflow_release, revision, is_known_revision, rules } = survey.values;
  const { applied, pending, unknown, routines } = await readInstallation(session, survey.values);
  const missing_rights = routines
    .filter(({ callable }) => !callable)
    .map(({ migration }) => `EXECUTE on ${migration.routine}`)
    .concat(await lacking(survey, "inspect/rights.all"));
  const { verdict, is_protected, rule, noted_at } = (await survey.learn("inspect/status.protection")).values;
  const warning = say("remarks", "unknown_revision", { airflow_release, revision: revision ?? "(none)" });
  return {
    ok: [pending, unknown, routines.filter(isDamaged), missing_rights].every(({ length }) => length === 0),
    dialect: session.dialect.name,
    schema: String(schema_name),
    airflow: { release: airflow_release, revision } as Status["airflow"],
    rules: String(rules).split(", ") as Rule[],
    migrations: { applied, pending, unknown },
    routines: routines
      .map(({ migration, state }) => ({ name: migration.routine, state }))
      .filter(({ name, state }) => name !== TABLES || state !== "ok"),
    missing_rights,
    protection: {
      is_protected,
      rule,
      noted_at,
      explanation: say("protection", String(verdict), { noted_at }),
    } as Status["protection"],
    warnings: is_known_revision ? [] : [warning],
  };
}

export function status(database: Database, options: DatabaseOptions = {}): Promise<Status> {
  return withSession(database, options, (session) => whileReading(session, () => readStatus(session)));
}
