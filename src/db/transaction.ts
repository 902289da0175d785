import { setTimeout } from "node:timers/promises";
import type { DriverError } from "../errors.js";
import type { Session } from "./dialects/dialect.js";

const ATTEMPTS = 5;

/** Joins the caller's transaction and leaves its end to the caller, or else runs one of our own. */
export async function inTransaction<Result>(session: Session, work: () => Promise<Result>): Promise<Result> {
  if (await session.inCallersTransaction()) return work();
  for (let attempt = 1; ; attempt++) {
    await session.begin();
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
