import { setTimeout } from "node:timers/promises";
import { type DriverError, refusal } from "../errors.js";
import type { Session, Undo } from "./dialects/dialect.js";

const ATTEMPTS = 5;

export async function whileSet<Result>(setting: Promise<Undo>, work: () => Promise<Result>): Promise<Result> {
  const undo = await setting;
  const result = await work().catch(async (error: unknown) => {
    await undo().catch(() => {});
    throw error;
  });
  await undo();
  return result;
}

async function inOwnTransaction<Result>(
  session: Session,
  work: () => Promise<Result>,
  timeoutMs?: number,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    await session.begin(timeoutMs);
    try {
      const result = await work();
      // PostgreSQL answers COMMIT in a failed transaction by rolling back quietly. This fails aloud.
      await session.query("SELECT 1");
      await session.query("COMMIT");
      return result;
    } catch (error) {
      // If the connection is lost, the first error is the one to report.
      await session.query("ROLLBACK").catch(() => {});
      const deadlocked = error instanceof Error && session.dialect.isDeadlock(error as DriverError);
      if (!deadlocked || attempt === ATTEMPTS) throw error;
      await setTimeout(Math.random() * 20 * 2 ** attempt);
    }
  }
}

/**
 * Joins the caller's transaction and leaves its end to the caller, or else runs one of our own.
 * `timeoutMs` limits each wait for a lock, and 0 is no limit.
 */
export async function inTransaction<Result>(
  session: Session,
  work: () => Promise<Result>,
  timeoutMs?: number,
): Promise<Result> {
  const limited = timeoutMs === undefined ? work : () => whileSet(session.limitWaits(timeoutMs), work);
  try {
    return await ((await session.inCallersTransaction())
      ? limited()
      : inOwnTransaction(session, limited, timeoutMs));
  } catch (error) {
    const gaveUp = timeoutMs !== undefined && session.dialect.isLockTimeout(error as DriverError);
    throw gaveUp ? refusal("locked", {}, error) : error;
  }
}
