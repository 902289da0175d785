// Turns whatever a caller has, a URL, a connection or a pool, into a session for one operation.

import { AssetLinkError, ErrorCode } from "../errors.js";
import type { DialectName, Row, Session, Values } from "./dialects/dialect.js";
import { dialects } from "./dialects/index.js";
import { inTransaction } from "./transaction.js";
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

const openTransactions = new WeakMap<object, Session>();
const turns = new WeakMap<object, Promise<unknown>>();

export async function openSession(database: Database, { schema }: DatabaseOptions): Promise<Session> {
  if (typeof database === "string") {
    const url = parseUrl(database);
    return dialects[url.dialect].open(url, schema);
  }
  const handle: object = Object(database);
  const joined = openTransactions.get(handle);
  if (joined) return joined;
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

async function useSession<Result>(
  session: Session,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(session);
  } catch (error) {
    throw translated(session, error);
  } finally {
    await session.release();
  }
}

/** Operations on one lent connection take turns, or one could commit or undo half of another. */
export async function withSession<Result>(
  database: Database,
  options: DatabaseOptions,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = await openSession(database, options);
  if (!session.lent || typeof database === "string") return useSession(session, work);
  const start = (): Promise<Result> => useSession(session, work);
  const turn = (turns.get(database) ?? Promise.resolve()).then(start, start);
  turns.set(database, turn);
  return turn;
}

export async function whileReading<Result>(
  session: Session,
  work: () => Promise<Result>,
  timeoutMs?: number,
): Promise<Result> {
  const stopReading = await session.beginReading(timeoutMs);
  const result = await work().catch(async (error: unknown) => {
    await stopReading().catch(() => {});
    throw error;
  });
  await stopReading();
  return result;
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
  return useSession(await openSession(database, options), (session) =>
    inTransaction(session, async () => {
      const handle: Transaction = {
        dialect: session.dialect.name,
        query: (sql, values) => session.query(sql, values),
      };
      openTransactions.set(handle, session.lend());
      try {
        return await work(handle);
      } finally {
        openTransactions.delete(handle);
      }
    }),
  );
}
