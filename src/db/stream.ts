import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { type Database, type DatabaseOptions, whileReading, withSession } from "./database.js";
import type { Session } from "./dialects/dialect.js";
import { type Survey, typed } from "./survey.js";
import type { Line } from "./turns.js";

/**
 * Yields the rows of the queries `names`, one after another and no faster than they are taken. If another call
 * wants the connection, the rest are read into memory: that call may be the loop's own.
 */
export async function* streamRows<Result>(
  database: Database,
  { schema }: DatabaseOptions,
  names: string[],
  prepare: (session: Session) => Promise<Survey>,
): AsyncGenerator<Result, void> {
  let goOn = (): void => {};
  const wake = (): void => goOn();
  const rows = new Readable({ objectMode: true, highWaterMark: 256, read: wake });

  const pump = async (session: Session, line: Line): Promise<void> => {
    const survey = await prepare(session);
    for (const sql of names.map((name) => survey.sqlOf(name)).filter(Boolean)) {
      for await (const row of session.stream(sql, survey.values)) {
        if (rows.destroyed) return;
        if (rows.push(typed(row)) || line.length > 1) continue;
        await new Promise<void>((resolve) => {
          goOn = resolve;
          line.onJoin = wake;
        });
        line.onJoin = undefined;
      }
      // SQLite's next query would keep the thread from the reader, who may have seen enough.
      await setImmediate();
      if (rows.destroyed) return;
    }
  };
  const pumped = withSession(database, { schema }, (session, line) =>
    // No timeout, since the reader sets the pace.
    whileReading(session, () => pump(session, line), 0),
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
