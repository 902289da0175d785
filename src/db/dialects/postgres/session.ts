import type pg from "pg";
import { type DriverError, refusal } from "../../../errors.js";
import type { Deadline } from "../../deadline.js";
import { render } from "../../template.js";
import type { Dialect, Installer, Row, Session, Undo, Value, Values } from "../dialect.js";
import { replacePlaceholders } from "../placeholders.js";
import { postgresInstaller } from "./installer.js";

const UNDEFINED_ROUTINE_OR_SCHEMA = ["42883", "3F000"];
const UNDO_SAVEPOINT = "ROLLBACK TO SAVEPOINT asset_link; RELEASE SAVEPOINT asset_link";

// By type id: boolean and the integers. All else stays text, whatever parsers the host has set.
const PARSERS: Record<number, (text: string) => unknown> = {
  16: (text) => text === "t",
  20: Number,
  21: Number,
  23: Number,
};
const TYPES = { getTypeParser: (id: number) => PARSERS[id] ?? String } as pg.CustomTypesConfig;

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Comments nest, and a pattern can follow that only so deep. */
function blockComment(depth: number): string {
  return String.raw`/\*(?:${depth > 0 ? `${blockComment(depth - 1)}|` : ""}(?!/\*|\*/)[^])*\*/`;
}

const PASSED_OVER = [
  /E'(?:[^'\\]|\\[^]|'')*'/,
  /'[^']*'|"[^"]*"/,
  /(?<tag>\$(?:[a-z_]\w*)?\$)[^]*?\k<tag>/,
  new RegExp(`--.*|${blockComment(8)}`),
  // A cast, and a whole word, whose last letter or dollar sign opens nothing.
  /::|\w[\w$]*/,
];

/** The type that its literal would have. Left to infer, the server would fail on an id too large for its column. */
function castFor(value: Value): string {
  if (typeof value === "boolean") return "::boolean";
  if (typeof value !== "bigint" && !Number.isInteger(value)) return "";
  return Math.abs(Number(value)) < 2 ** 31 ? "::integer" : "::bigint";
}

function bind(sql: string, values: Values): { text: string; values: Value[] } {
  const bound = new Map<string, Value>();
  const text = replacePlaceholders(sql, values, PASSED_OVER, (value, name) => {
    // As a parameter, it would need a type.
    if (value === null) return "NULL";
    const position = [...bound.set(name, value).keys()].indexOf(name) + 1;
    return `$${position}${castFor(value)}`;
  });
  return { text, values: [...bound.values()] };
}

export class PostgresSession implements Session {
  readonly installer: Installer = postgresInstaller(this);
  private deadline?: Deadline;

  /** With no `close`, the client is the caller's. */
  constructor(
    readonly dialect: Dialect,
    readonly client: pg.ClientBase,
    private readonly schema?: string,
    private readonly close?: () => Promise<void>,
    readonly cancel?: () => Promise<void>,
  ) {}

  get lent(): boolean {
    return !this.close;
  }

  get handle(): object {
    return this.client;
  }

  async query<Result>(sql: string, values: Values = {}): Promise<Result[]> {
    return (await this.client.query({ ...bind(sql, values), types: TYPES })).rows;
  }

  async *stream<Result>(sql: string, values: Values): AsyncIterable<Result> {
    await this.query(`DECLARE asset_link_rows NO SCROLL CURSOR FOR ${sql}`, values);
    for (;;) {
      const rows = await this.query<Result>("FETCH 250 FROM asset_link_rows");
      if (rows.length === 0) break;
      yield* rows;
    }
    await this.query("CLOSE asset_link_rows");
  }

  async inCallersTransaction(): Promise<boolean> {
    if (!this.lent) return false;
    // They are equal only in a transaction's first statement. The driver's own status can be stale.
    const [row] = await this.query<Row>("SELECT transaction_timestamp() <> statement_timestamp() AS open");
    return row?.open === true;
  }

  async begin(): Promise<void> {
    await this.query("BEGIN ISOLATION LEVEL READ COMMITTED");
  }

  async limitTime(deadline: Deadline): Promise<Undo> {
    const [before] = await this.query<Values>(
      "SELECT current_setting('statement_timeout') AS running, current_setting('lock_timeout') AS waiting",
    );
    this.deadline = deadline;
    return async () => {
      this.deadline = undefined;
      await this.query(
        "SELECT set_config('statement_timeout', :running, true), set_config('lock_timeout', :waiting, true)",
        before,
      );
    };
  }

  /** The settings that give the next call the time that is left. The server keeps to them if we hang or die. */
  private limits(): string[] {
    if (!this.deadline) return [];
    this.deadline.check();
    const { leftMs, lockWaitMs } = this.deadline;
    const limits = [`SET LOCAL statement_timeout = ${leftMs}`, `SET LOCAL lock_timeout = ${lockWaitMs}`];
    // This one ends the connection, which we never do to a caller's.
    if (leftMs && !this.lent) limits.push(`SET LOCAL idle_in_transaction_session_timeout = ${leftMs}`);
    return limits;
  }

  async call(routine: string, args: Values): Promise<Row> {
    const name = this.schema ? `${quoteName(this.schema)}.${routine}` : routine;
    const placeholders = Object.keys(args).map((argument) => `:${argument}`);
    await this.query([...this.limits(), "SAVEPOINT asset_link"].join("; "));
    try {
      const [row = {}] = await this.query<Row>(`CALL ${name}(${placeholders.join(", ")})`, args);
      await this.query("RELEASE SAVEPOINT asset_link");
      return row;
    } catch (error) {
      await this.query(UNDO_SAVEPOINT).catch(() => {});
      throw UNDEFINED_ROUTINE_OR_SCHEMA.includes((error as DriverError).code ?? "")
        ? refusal("not_installed", { routine }, error)
        : error;
    }
  }

  /** Every setting is the transaction's, so none is left on a pooled backend. */
  async enterSchema(): Promise<void> {
    if (this.schema) await this.query(this.dialect.useSchema(this.schema));
    await this.query(render("postgres", "install.enter_schema"));
  }

  async beginReading(timeoutMs?: number): Promise<Undo> {
    const joined = await this.inCallersTransaction();
    const undo = async (): Promise<void> => {
      await this.query(joined ? UNDO_SAVEPOINT : "ROLLBACK");
    };
    await this.query(joined ? "SAVEPOINT asset_link" : "BEGIN READ ONLY");
    try {
      await this.enterSchema();
      await this.query("SET LOCAL TimeZone = 'UTC'; SET LOCAL jit = off");
      if (timeoutMs !== undefined) await this.query(`SET LOCAL statement_timeout = ${timeoutMs}`);
      return undo;
    } catch (error) {
      await undo().catch(() => {});
      throw error;
    }
  }

  async release(): Promise<void> {
    await this.close?.();
  }
}
