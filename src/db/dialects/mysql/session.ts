import type { Connection as CallbackConnection } from "mysql2";
import type { Connection, ResultSetHeader } from "mysql2/promise";
import { AssetLinkError, type DriverError, ErrorCode, refusal } from "../../../errors.js";
import type { Deadline } from "../../deadline.js";
import { whileSet } from "../../transaction.js";
import type { Dialect, Installer, Row, Session, Undo, Values } from "../dialect.js";
import { replacePlaceholders } from "../placeholders.js";
import { NO_SUCH_ROUTINE, UNKNOWN_DATABASE } from "./error-numbers.js";
import { mysqlInstaller } from "./installer.js";
import { startWatchdog } from "./watchdog.js";

const IN_TRANSACTION = 1;
const AUTOCOMMIT = 2;
const NO_BACKSLASH_ESCAPES = 512;
const AUDIT_MEMORY_BYTES = 128 * 2 ** 20;
const LONGEST_WAIT_SECONDS = 31_536_000;
const INSTALLERS_WAIT_MS = 60_000;

const PLAIN_TEXT = /'[^']*'|"[^"]*"/;
const ESCAPED_TEXT = /'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"/;
// The server runs what is inside /*! */.
const PASSED_OVER = [/`[^`]*`/, /(?:#|--(?=\s)).*/, /\/\*(?!!)[^]*?\*\//];

// Given with every query, because a caller's connection may be set up otherwise.
const ROW_FORMAT = { rowsAsArray: false, nestTables: false, dateStrings: true, namedPlaceholders: false };

export function quoteName(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

function streamCutOff(cause: Error): AssetLinkError {
  const message =
    "the connection was lost before the last row: it was killed, or the reader stalled past net_write_timeout";
  return new AssetLinkError(ErrorCode.CannotConnect, message, cause);
}

export class MysqlSession implements Session {
  readonly installer: Installer = this.withLimitedWaits(mysqlInstaller(this));
  private deadline?: Deadline;

  /** With no `close`, the connection is the caller's. */
  constructor(
    readonly dialect: Dialect,
    readonly connection: Connection,
    private readonly schema?: string,
    private readonly close?: () => Promise<void>,
    readonly cancel?: () => Promise<void>,
  ) {}

  get lent(): boolean {
    return !this.close;
  }

  get handle(): CallbackConnection {
    return (this.connection as Connection & { connection: CallbackConnection }).connection;
  }

  async query<Result>(sql: string, values: Values = {}): Promise<Result[]> {
    const { text, texts } = await this.bind(sql, values);
    const statement = { ...ROW_FORMAT, sql: text };
    const [result] = await (texts.length === 0
      ? this.connection.query(statement)
      : // A cached statement would stay tied to the schema that it was prepared in.
        this.connection.execute(statement, texts).finally(() => this.connection.unprepare(statement)));
    return Array.isArray(result) ? (result as Result[]) : [];
  }

  async *stream<Result>(sql: string, values: Values): AsyncIterable<Result> {
    const { text, texts } = await this.bind(sql, values);
    const statement = { ...ROW_FORMAT, sql: text };
    const rows = (
      texts.length === 0 ? this.handle.query(statement) : this.handle.execute(statement, texts)
    ).stream();
    // The driver tells the connection that it is lost, and never the stream.
    const cutOff = (error: Error): void => void rows.destroy(streamCutOff(error));
    this.handle.on("error", cutOff);
    try {
      yield* rows;
    } finally {
      this.handle.off("error", cutOff);
      if (texts.length > 0) this.connection.unprepare(statement);
    }
  }

  private async serverStatus(): Promise<number> {
    return (await this.connection.query<ResultSetHeader>("DO 0"))[0].serverStatus;
  }

  /** Numbers and booleans are written in, which saves preparing. Text is bound: its escapes depend on sql_mode. */
  private async bind(sql: string, values: Values): Promise<{ text: string; texts: string[] }> {
    const escapes = sql.includes("\\") && !((await this.serverStatus()) & NO_BACKSLASH_ESCAPES);
    const texts: string[] = [];
    const text = replacePlaceholders(
      sql,
      values,
      [escapes ? ESCAPED_TEXT : PLAIN_TEXT, ...PASSED_OVER],
      (value, name) => {
        if (value === null || ["number", "bigint", "boolean"].includes(typeof value)) return String(value);
        // MySQL compiles a bound regular expression again for each row.
        if (name === "match") return `_utf8mb4 X'${Buffer.from(String(value)).toString("hex")}'`;
        texts.push(value as string);
        return "?";
      },
    );
    return { text, texts };
  }

  async inCallersTransaction(): Promise<boolean> {
    if (!this.lent) return false;
    // With autocommit off, the caller's transaction is open even before it has touched a table.
    return ((await this.serverStatus()) & (IN_TRANSACTION | AUTOCOMMIT)) !== AUTOCOMMIT;
  }

  async begin(): Promise<void> {
    // For the next transaction only. At the server's default, INSERT ... SELECT blocks producers.
    await this.query("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    await this.query("START TRANSACTION");
  }

  async limitTime(deadline: Deadline): Promise<Undo> {
    const restoreWaits = await this.limitWaits(deadline.lockWaitMs);
    const stopWatchdog = await startWatchdog(this, deadline);
    this.deadline = deadline;
    return async () => {
      this.deadline = undefined;
      await stopWatchdog();
      await restoreWaits();
    };
  }

  /** By default a DROP waits a year for an open transaction, and every scheduler's call waits behind it. */
  private withLimitedWaits(installer: Installer): Installer {
    return {
      ...installer,
      exclusively: (work) =>
        whileSet(this.limitWaits(INSTALLERS_WAIT_MS), () => installer.exclusively(work)).catch(
          (error: DriverError) => {
            throw this.dialect.isLockTimeout(error) ? refusal("locked", {}, error) : error;
          },
        ),
    };
  }

  private async limitWaits(timeoutMs: number): Promise<Undo> {
    const apply = "SET innodb_lock_wait_timeout = :on_rows, lock_wait_timeout = :on_tables";
    const [before] = await this.query<Row>(
      "SELECT @@innodb_lock_wait_timeout AS on_rows, @@lock_wait_timeout AS on_tables",
    );
    const seconds = Math.ceil(timeoutMs / 1000) || LONGEST_WAIT_SECONDS;
    await this.query(apply, { on_rows: seconds, on_tables: seconds });
    return async () => {
      await this.query(apply, { on_rows: Number(before?.on_rows), on_tables: Number(before?.on_tables) });
    };
  }

  async call(routine: string, args: Values): Promise<Row> {
    this.deadline?.check();
    const name = this.schema ? `${quoteName(this.schema)}.${routine}` : routine;
    const placeholders = Object.keys(args).map((argument) => `:${argument}`);
    try {
      const [rows] = await this.query<Row[]>(`CALL ${name}(${placeholders.join(", ")})`, args);
      return rows?.[0] ?? {};
    } catch (error) {
      throw (error as DriverError).errno === NO_SUCH_ROUTINE
        ? refusal("not_installed", { routine }, error)
        : error;
    }
  }

  async enterSchema(): Promise<Undo> {
    if (!this.schema) return async () => {};
    const [before] = await this.query<{ name: string | null }>("SELECT DATABASE() AS name");
    await this.query(this.dialect.useSchema(this.schema)).catch((error: DriverError) => {
      if (error.errno !== UNKNOWN_DATABASE) throw error;
      throw refusal("no_schema", { reason: error.message }, error);
    });
    return async () => {
      if (before?.name) await this.query(this.dialect.useSchema(before.name));
    };
  }

  async beginReading(timeoutMs?: number): Promise<Undo> {
    const apply = "SET time_zone = :zone, max_execution_time = :timeout, tmp_table_size = :memory";
    const [before] = await this.query<Row>(
      "SELECT @@time_zone AS zone, @@max_execution_time AS timeout, @@tmp_table_size AS memory",
    );
    const leaveSchema = await this.enterSchema();
    const usual = {
      zone: String(before?.zone),
      timeout: Number(before?.timeout),
      memory: BigInt(String(before?.memory)),
    };
    // An audit groups every link, which takes three times as long on disk.
    const auditing = timeoutMs !== undefined && { timeout: timeoutMs, memory: AUDIT_MEMORY_BYTES };
    await this.query(apply, { ...usual, zone: "+00:00", ...auditing });
    return async () => {
      await this.query(apply, usual);
      await leaveSchema();
    };
  }

  async release(): Promise<void> {
    await this.close?.();
  }
}
