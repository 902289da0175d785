// Everything that differs between engines, outside sql/, is behind these interfaces.
import type { AssetLinkError, DriverError } from "../../errors.js";
import type { Deadline } from "../deadline.js";

export const DIALECT_NAMES = ["postgres", "mysql", "sqlite"] as const;
export type DialectName = (typeof DIALECT_NAMES)[number];

export type Value = string | number | bigint | boolean | null;
export type Values = Record<string, Value>;
export type Row = Record<string, unknown>;
export type Undo = () => Promise<void>;

export type UrlOptions = ReadonlyMap<string, string>;

export interface DatabaseUrl {
  dialect: DialectName;
  /** SQLAlchemy's, as in `mysql+pymysql`. */
  driver?: string;
  user?: string;
  password?: string;
  host?: string;
  port?: number;
  /** On SQLite, the file. */
  database?: string;
  options: UrlOptions;
}

export interface Dialect {
  name: DialectName;
  /** The statement that makes a printed script install into `schema`. */
  useSchema(schema: string): string;
  recognises(handle: object): boolean;
  /** Wraps a caller's connection, or takes one from a caller's pool. */
  adopt(handle: object, schema?: string): Promise<Session>;
  open(url: DatabaseUrl, schema?: string): Promise<Session>;
  /** For people: the database and where it is, with no password. */
  nameOf(url: DatabaseUrl): string;
  /** Whether the URL itself says what TLS to use. */
  settlesTls(url: DatabaseUrl): boolean;
  /** Our error for one of the driver's, where we can say more than it does. */
  translate(error: DriverError): AssetLinkError | undefined;
  isDeadlock(error: DriverError): boolean;
  isLockTimeout(error: DriverError): boolean;
}

export interface Session {
  dialect: Dialect;
  installer: Installer;
  /** Whether the connection is the caller's, rather than one that we opened or took from a pool. */
  lent: boolean;
  /** The driver's connection: the same object whichever way it reached us. */
  handle: object;
  /** Stops the server's work for this session, for good. Only where we connected, and to a server. */
  cancel?: () => Promise<void>;
  /** Placeholders are `:name` on every engine. */
  query<Result = Row>(sql: string, values?: Values): Promise<Result[]>;
  /** Needs `beginReading`. It fails if the rows are cut off. */
  stream<Result = Row>(sql: string, values: Values): AsyncIterable<Result>;
  /** Whether the caller has a transaction open on a connection that it lent us. */
  inCallersTransaction(): Promise<boolean>;
  /** Begins a transaction that suits every routine. On SQLite, this is where a writer waits. */
  begin(timeoutMs?: number): Promise<void>;
  /** Needs a transaction. Until undone, a call that is still waiting or running at the deadline is stopped. */
  limitTime(deadline: Deadline): Promise<Undo>;
  /** Needs a transaction, and leaves it usable after a refusal. Arguments go in the order of their keys. */
  call(routine: string, args: Values): Promise<Row>;
  /** Until undone, queries run in Airflow's schema and in UTC. A timeout replaces the server's, and 0 is none. */
  beginReading(timeoutMs?: number): Promise<Undo>;
  release(): Promise<void>;
}

export interface Migration {
  name: string;
  routine: string;
  sql: string;
}

export interface InstalledRoutine {
  /** Written as its migration ends. Null where the server hides it. */
  definition: string | null;
  callable: boolean;
}

export interface TableRight {
  privilege: "SELECT" | "INSERT" | "UPDATE" | "DELETE";
  table_name: string;
}

export interface Installer {
  /** Runs `work` in Airflow's schema, with other installers kept out. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Hands every migration to the migration library, which runs and records the pending ones. */
  apply(migrations: Migration[], directory: string): Promise<void>;
  /** Makes the migration's routine again, leaving the ledger alone. */
  restore(migration: Migration): Promise<void>;
  remove(routines: string[], tables: string[]): Promise<void>;
  findRoutines(names: string[]): Promise<Map<string, InstalledRoutine>>;
  hasRight(right: TableRight): Promise<boolean>;
}
