// Runs the queries in sql/inspect. What one of them finds out becomes a `:name` for those that follow.
import { inflateSync } from "node:zlib";
import { catalogue } from "../catalogue.js";
import { refusal } from "../errors.js";
import { type Database, type DatabaseOptions, whileReading, withSession } from "./database.js";
import type { Row, Session, Values } from "./dialects/dialect.js";
import { chooseBranches, render } from "./template.js";

export interface SurveyOptions extends DatabaseOptions {
  /** How the schedulers link before 3.4. By default as they have noted, or else `stock`. */
  rule?: "stock" | "window" | "unconsumed";
  /** The schedulers' lookback under `unconsumed`. An hour by default. */
  lookbackSeconds?: number;
  /** The plugin's own settings, which stand in for those two where they are neither given nor noted. */
  plugin?: Pick<SurveyOptions, "rule" | "lookbackSeconds"> & { maxEventsPerRun?: number };
  /** For each statement that reads, and each whole transaction that writes. 60 by default, and 0 is none. */
  timeoutSeconds?: number;
}

const TRUTHS = new RegExp(catalogue.columns.truths);

/** Engines give a truth value as a boolean, a number or its text. */
export function isTrue(value: unknown): boolean {
  return Number(value) === 1;
}

export function typed(row: Row): Row {
  for (const column in row) {
    if (row[column] === null) continue;
    if (TRUTHS.test(column)) row[column] = isTrue(row[column]);
    else if (catalogue.columns.integers.includes(column)) row[column] = Number(row[column]);
  }
  return row;
}

export class Survey {
  constructor(
    readonly session: Session,
    readonly values: Values = {},
  ) {}

  /** Empty where the question does not arise. */
  sqlOf(name: string, values = this.values): string {
    const sql = chooseBranches(render(this.session.dialect.name, name), values);
    return /^\s*[^-\s]/m.test(sql) ? sql : "";
  }

  /** A row whose `error` is set names one of the catalogue's, which is thrown. */
  async ask<Result = Row>(name: string, more: Values = {}): Promise<Result[]> {
    const values = { ...this.values, ...more };
    const sql = this.sqlOf(name, values);
    return (sql ? await this.session.query(sql, values) : []).map(({ error, ...row }) => {
      const found = Object.entries(row).filter(([, value]) => value !== null);
      if (typeof error === "string") throw refusal(error, { ...values, ...Object.fromEntries(found) });
      return typed(row) as Result;
    });
  }

  async learn(...names: string[]): Promise<this> {
    for (const name of names) Object.assign(this.values, ...(await this.ask(name)));
    return this;
  }

  /** `catchup` is null if the Dag is not serialized. Before 3.4 every Dag is batched. */
  async settingsOf(dag_id: string): Promise<{ catchup: boolean | null; is_batched: boolean }> {
    type Serialized = Record<"written_catchup" | "written_batching" | "compressed", string | null>;
    const [row] = await this.ask<Serialized>("catalog.settings", { dag_id });
    if (!row?.compressed)
      return {
        catchup: row ? row.written_catchup === "true" : null,
        is_batched: row?.written_batching !== "false",
      };
    type Dag = { catchup?: boolean; timetable?: { __var?: { batch_asset_events?: boolean } } };
    const { dag }: { dag: Dag } = JSON.parse(inflateSync(Buffer.from(row.compressed, "hex")).toString());
    return { catchup: dag.catchup === true, is_batched: dag.timetable?.__var?.batch_asset_events !== false };
  }

  /** What every question about the fates of a Dag's events needs. */
  async learnOutlook(dag_id = String(this.values.dag_id)): Promise<this> {
    Object.assign(this.values, { dag_id }, await this.settingsOf(dag_id));
    return this.learn("inspect/outlook.of_dag");
  }

  async learnCatchupDags(): Promise<void> {
    const withCatchup: string[] = [];
    for (const { dag_id } of await this.ask<{ dag_id: string }>("inspect/audit/common.dags_to_read"))
      if ((await this.settingsOf(dag_id)).catchup) withCatchup.push(dag_id);
    this.values.catchup_dags = JSON.stringify(withCatchup);
  }
}

export function timeoutMsOf({ timeout_seconds }: Values): number | undefined {
  return timeout_seconds === null ? undefined : Math.ceil(Number(timeout_seconds) * 1000);
}

/** Runs `work`, which only reads. */
export function withSurvey<Result>(
  database: Database,
  { schema }: DatabaseOptions,
  values: Values,
  work: (survey: Survey) => Promise<Result>,
): Promise<Result> {
  return withSession(database, { schema }, (session) =>
    whileReading(session, () => work(new Survey(session, values)), timeoutMsOf(values)),
  );
}
