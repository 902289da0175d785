import { setTimeout } from "node:timers/promises";
import { type DriverError, refusal } from "../errors.js";
import { Deadline } from "./deadline.js";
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

/** Fails if the work ends late, whatever the engine made of being stopped. */
async function inTime<Result>(
  session: Session,
  work: () => Promise<Result>,
  deadline: Deadline,
): Promise<Result> {
  const result = await work().catch((error: unknown) => {
    const wasStopped = deadline.hasPassed && !session.dialect.isLockTimeout(error as DriverError);
    throw wasStopped ? refusal("timed_out", {}, error) : error;
  });
  deadline.check();
  return result;
}

async function inOwnTransaction<Result>(
  session: Session,
  work: () => Promise<Result>,
  deadline?: Deadline,
): Promise<Result> {
  const checkedWork = async (): Promise<Result> => {
    const result = await work();
    // PostgreSQL answers COMMIT in a failed transaction by rolling back quietly. This fails aloud.
    await session.query("SELECT 1");
    return result;
  };
  for (let attempt = 1; ; attempt++) {
    await session.begin(deadline?.leftMs);
    let liftLimit: Undo | undefined;
    try {
      liftLimit = deadline && (await session.limitTime(deadline));
      const result = await (deadline ? inTime(session, checkedWork, deadline) : checkedWork());
      await session.query("COMMIT");
      return result;
    } catch (error) {
      // If the connection is lost, the first error is the one to report.
      await session.query("ROLLBACK").catch(() => {});
      const deadlocked = error instanceof Error && session.dialect.isDeadlock(error as DriverError);
      if (!deadlocked || attempt === ATTEMPTS) throw error;
    } finally {
      // Only now, since a client can also hang just before it commits.
      await liftLimit?.().catch(() => {});
    }
    await setTimeout(Math.random() * 20 * 2 ** attempt);
  }
}

/** If the work fails, the caller's transaction is as it was before. */
async function inSavepoint<Result>(session: Session, work: () => Promise<Result>): Promise<Result> {
  const release = (): Promise<unknown> => session.query("RELEASE SAVEPOINT asset_link_write");
  await session.query("SAVEPOINT asset_link_write");
  const result = await work().catch(async (error: unknown) => {
    // After a deadlock, MySQL has no savepoint left.
    await session.query("ROLLBACK TO SAVEPOINT asset_link_write").then(release, () => {});
    throw error;
  });
  await release();
  return result;
}

/**
 * Joins the caller's transaction and leaves its end to the caller, or else runs one of our own.
 * `timeoutMs` limits the whole of it, with its waits and its attempts, and 0 is no limit.
 */
export async function inTransaction<Result>(
  session: Session,
  work: () => Promise<Result>,
  timeoutMs?: number,
): Promise<Result> {
  const joins = await session.inCallersTransaction();
  if (timeoutMs === undefined) return joins ? work() : inOwnTransaction(session, work);
  const deadline = new Deadline(timeoutMs);
  const limited = (): Promise<Result> =>
    whileSet(session.limitTime(deadline), () => inTime(session, work, deadline));
  try {
    return await (joins ? inSavepoint(session, limited) : inOwnTransaction(session, work, deadline));
  } catch (error) {
    throw session.dialect.isLockTimeout(error as DriverError) ? refusal("locked", {}, error) : error;
  }
}
