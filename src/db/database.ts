// Turns whatever a caller has, a URL, a connection or a pool, into a session for one operation.

import { AssetLinkError, ErrorCode } from "../errors.js";
import { namesIn, refuseUnknown } from "../options.js";
import type { Dialect, DialectName, Row, Session, Values } from "./dialects/dialect.js";
import { dialects } from "./dialects/index.js";
import { inTransaction, whileSet } from "./transaction.js";
import { inScope, type Line, lineFor, type Scope } from "./turns.js";
import { parseUrl } from "./url.js";

/** A client or pool of pg, or a connection or pool of mysql2 with callbacks or promises. */
export interface ServerHandle {
  query(...args: never[]): unknown;
}

/** A better-sqlite3 database. */
export interface SqliteHandle {
  pragma(...args: never[]): unknown;
}

/** What `transaction` hands to its work. Every function that takes a database takes this too. */
export interface Transaction {
  dialect: DialectName;
  /** Placeholders are `:name` on every engine. */
  query(sql: string, values?: Values): Promise<Row[]>;
}

export type Database = string | ServerHandle | SqliteHandle | Transaction;

export interface DatabaseOptions {
  /** The schema of Airflow's tables; on MySQL, their database. By default, the connection's. */
  schema?: string;
}

/** Each is told of every session on a connection that we opened from a URL. */
export const connectionWatchers = new Set<(session: Session) => void>();

const transactions = new WeakMap<object, { dialect: Dialect; scope: Scope; schema?: string }>();

async function openSession(database: Database, options: DatabaseOptions): Promise<Session> {
  refuseUnknown(options, namesIn([]));
  const { schema } = options;
  if (typeof database === "string") {
    const url = parseUrl(database);
    const session = await dialects[url.dialect].open(url, schema);
    for (const watcher of connectionWatchers) watcher(session);
    return session;
  }
  const handle: object = Object(database);
  const joined = transactions.get(handle);
  if (joined?.scope.open) return joined.dialect.adopt(joined.scope.connection, schema ?? joined.schema);
  const dialect = Object.values(dialects).find((candidate) => candidate.recognises(handle));
  if (dialect) return dialect.adopt(handle, schema);
  const expected =
    "a URL, a pg, mysql2 or better-sqlite3 connection or pool, or a transaction that is still open";
  throw new AssetLinkError(ErrorCode.BadArgument, `the database must be ${expected}`);
}

export function translated(session: Session, error: unknown): unknown {
  const isDrivers = error instanceof Error && !(error instanceof AssetLinkError);
  return (isDrivers && session.dialect.translate(error)) || error;
}

type Work<Result> = (session: Session, line: Line) => Promise<Result>;

async function inTurn<Result>(
  database: Database,
  options: DatabaseOptions,
  work: Work<Result>,
): Promise<Result> {
  const scope = transactions.get(Object(database))?.scope;
  const take = async (line: Line, session: Session): Promise<Result> =>
    work(session, line).finally(() => session.release());
  if (scope?.open) {
    // It joins the line at once, or the transaction could end first.
    const line = lineFor(scope.connection, scope);
    return line.join(async () => take(line, await openSession(database, options)));
  }
  const session = await openSession(database, options);
  const line = lineFor(session.handle);
  return line.join(() => take(line, session));
}

/** Runs one operation, when it is its turn on the connection. */
export function withSession<Result>(
  database: Database,
  options: DatabaseOptions,
  work: Work<Result>,
): Promise<Result> {
  return inTurn(database, options, (session, line) =>
    work(session, line).catch((error: unknown) => {
      throw translated(session, error);
    }),
  );
}

export function whileReading<Result>(
  session: Session,
  work: () => Promise<Result>,
  timeoutMs?: number,
): Promise<Result> {
  return whileSet(session.beginReading(timeoutMs), work);
}

/**
 * Runs `work` in one transaction, so that a run can be created and linked together. A transaction
 * that this opens is tried up to five times if it deadlocks, so `work` must be safe to repeat.
 */
export async function transaction<Result>(
  database: Database,
  work: (transaction: Transaction) => Promise<Result>,
  options: DatabaseOptions = {},
): Promise<Result> {
  const schema = options.schema ?? transactions.get(Object(database))?.schema;
  return withSession(database, options, (session) =>
    inTransaction(session, () =>
      inScope(session.handle, (scope) => {
        const handle: Transaction = {
          dialect: session.dialect.name,
          query: (sql, values) => inTurn(handle, {}, (joined) => joined.query(sql, values)),
        };
        transactions.set(handle, { dialect: session.dialect, scope, schema });
        return work(handle);
      }),
    ),
  );
}
