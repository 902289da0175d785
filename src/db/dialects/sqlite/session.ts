import { setTimeout } from "node:timers/promises";
import type { Database, Statement } from "better-sqlite3";
import { AssetLinkError, type DriverError, isErrorCode, refusal } from "../../../errors.js";
import { Deadline } from "../../deadline.js";
import type { Dialect, Installer, Row, Session, Undo, Value, Values } from "../dialect.js";
import { sqliteInstaller } from "./installer.js";

const AUDIT_CACHE_KB = 128_000;
const STREAM_CACHE_KB = 1000;

/** The driver refuses booleans, and binds a number as REAL. */
function bindable(values: Values): Values {
  const convert = (value: Value): Value =>
    typeof value === "boolean" || Number.isInteger(value) ? BigInt(value as number) : value;
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, convert(value)]));
}

// Preparing a routine's steps costs more than running them on a small window.
const prepared = new WeakMap<Database, Map<string, Statement<Values>>>();

function prepareOnce(database: Database, sql: string): Statement<Values> {
  const statements = prepared.get(database) ?? new Map<string, Statement<Values>>();
  const statement = statements.get(sql) ?? database.prepare<Values>(sql);
  prepared.set(database, statements.set(sql, statement));
  return statement;
}

// Defining a function makes SQLite prepare every statement again, so it is done once for each connection.
const readingDeadlines = new WeakMap<Database, Deadline>();

function defineFunctions(database: Database): void {
  if (readingDeadlines.has(database)) return;
  database.function("asset_link_contains", (text: string | null, pattern: string) =>
    Number(new RegExp(pattern, "i").test(text ?? "")),
  );
  database.function("asset_link_in_time", { varargs: true }, () => {
    readingDeadlines.get(database)?.check();
    return 1;
  });
  readingDeadlines.set(database, new Deadline());
}

function execute<Result>(statement: Statement<Values>, values: Values = {}): Result[] {
  if (statement.reader) return statement.safeIntegers(false).all(bindable(values)) as Result[];
  statement.run(bindable(values));
  return [];
}

export class SqliteSession implements Session {
  readonly installer: Installer = sqliteInstaller(this);
  private readingTimeoutMs?: number;
  private writingDeadline?: Deadline;

  constructor(
    readonly dialect: Dialect,
    readonly database: Database,
    readonly lent: boolean,
  ) {}

  get handle(): object {
    return this.database;
  }

  async query<Result>(sql: string, values?: Values): Promise<Result[]> {
    if (this.readingTimeoutMs !== undefined)
      readingDeadlines.set(this.database, new Deadline(this.readingTimeoutMs));
    return execute(this.database.prepare<Values>(sql), values);
  }

  async *stream<Result>(sql: string, values: Values): AsyncIterable<Result> {
    readingDeadlines.set(this.database, new Deadline());
    // Each sort takes as much memory as the cache may.
    if (!this.lent) this.database.pragma(`cache_size = -${STREAM_CACHE_KB}`);
    yield* this.database.prepare<Values, Result>(sql).safeIntegers(false).iterate(bindable(values));
  }

  async inCallersTransaction(): Promise<boolean> {
    return this.database.inTransaction;
  }

  /** The driver's own wait blocks the thread, and with it a writer in this process that we wait for. */
  async begin(timeoutMs?: number): Promise<void> {
    const patienceMs = Number(this.database.pragma("busy_timeout", { simple: true }));
    const giveUpAt = performance.now() + Math.min(patienceMs, timeoutMs || Infinity);
    for (;;) {
      try {
        this.database.exec("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE");
        return;
      } catch (error) {
        if (!this.dialect.isLockTimeout(error as DriverError) || performance.now() > giveUpAt) throw error;
      } finally {
        this.database.pragma(`busy_timeout = ${patienceMs}`);
      }
      await setTimeout(5);
    }
  }

  /** The driver cannot interrupt a statement, so a call is stopped between two of its steps. */
  async limitTime(deadline: Deadline): Promise<Undo> {
    this.writingDeadline = deadline;
    return async () => {
      this.writingDeadline = undefined;
    };
  }

  hasStatements(): boolean {
    const sql = "SELECT 1 FROM sqlite_master WHERE name = 'asset_link_statement'";
    return execute(prepareOnce(this.database, sql)).length > 0;
  }

  async call(routine: string, args: Values): Promise<Row> {
    const stored = "SELECT sql FROM asset_link_statement WHERE routine = :routine ORDER BY step";
    const steps = this.hasStatements()
      ? execute<{ sql: string }>(prepareOnce(this.database, stored), { routine })
      : [];
    if (steps.length === 0) throw refusal("not_installed", { routine });

    // Inside a transaction, the driver makes this a savepoint.
    return this.database.transaction(() => {
      let result: Row = {};
      for (const step of steps) {
        this.writingDeadline?.check();
        const [row] = execute<Row>(prepareOnce(this.database, step.sql), args);
        if (isErrorCode(row?.error_code)) throw new AssetLinkError(row.error_code, String(row.error_message));
        result = row ?? result;
        if (row?.done === 1) break;
      }
      return result;
    })();
  }

  async beginReading(timeoutMs?: number): Promise<Undo> {
    if (timeoutMs === undefined) return async () => {};
    defineFunctions(this.database);
    this.readingTimeoutMs = timeoutMs;
    // An audit probes all over the file, unlike a link. A caller's connection keeps its own setting.
    const usualCache = Number(this.database.pragma("cache_size", { simple: true }));
    if (!this.lent) this.database.pragma(`cache_size = -${AUDIT_CACHE_KB}`);
    return async () => {
      this.readingTimeoutMs = undefined;
      if (!this.lent) this.database.pragma(`cache_size = ${usualCache}`);
    };
  }

  async release(): Promise<void> {
    if (!this.lent) this.database.close();
  }
}
