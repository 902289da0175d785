// A server goes on with a query whose client has gone, so a signal first cancels it.
import { connectionWatchers } from "../db/database.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

let interrupted = false;

/** Then the query's failure is no news. */
export function wasInterrupted(): boolean {
  return interrupted;
}

export function cancelQueriesOnSignals(): void {
  connectionWatchers.add((session) => {
    // SQLite works on this thread, where a handler would have to wait for it.
    if (!session.cancel) return;
    for (const signal of SIGNALS) {
      // Once, so that a second Ctrl-C does not wait for the server.
      process.once(signal, () => {
        interrupted = true;
        const die = (): void => void process.kill(process.pid, signal);
        session.cancel?.().then(die, die);
      });
    }
  });
}
