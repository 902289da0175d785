import { Readable } from "node:stream";
import { type Database, type DatabaseOptions, whileReading, withSession } from "./database.js";
import type { Session, Values } from "./dialects/dialect.js";
import type { Line } from "./turns.js";

export interface Query {
  sql: string;
  values: Values;
}

/**
 * Yields the rows of the query that `prepare` gives, no faster than they are taken. If another call
 * wants the connection, the rest are read into memory: that call may be the loop's own.
 */
export async function* streamRows<Result>(
  database: Database,
  options: DatabaseOptions,
  prepare: (session: Session) => Promise<Query>,
  timeoutMs?: number,
): AsyncGenerator<Result, void> {
  let goOn = (): void => {};
  const wake = (): void => goOn();
  const rows = new Readable({ objectMode: true, highWaterMark: 256, read: wake });

  const pump = async (session: Session, line: Line): Promise<void> => {
    const { sql, values } = await prepare(session);
    for await (const row of session.stream(sql, values)) {
      if (rows.destroyed) return;
      if (rows.push(row) || line.length > 1) continue;
      await new Promise<void>((resolve) => {
        goOn = resolve;
        line.onJoin = wake;
      });
      line.onJoin = undefined;
    }
  };
  const pumped = withSession(database, options, (session, line) =>
    whileReading(session, () => pump(session, line), timeoutMs),
  ).then(
    () => rows.push(null),
    (error: Error) => rows.destroy(error),
  );
  try {
    yield* rows;
  } finally {
    rows.destroy();
    wake();
    await pumped;
  }
}
