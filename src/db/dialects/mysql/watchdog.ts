// MySQL has no time limit for a CALL or a transaction. So a second connection sends one statement, which
// sleeps and then kills the first. The server carries it out even if this process hangs or dies.
import { randomUUID } from "node:crypto";
import type { Connection, ConnectionOptions } from "mysql2";
import type { DriverError } from "../../../errors.js";
import type { Deadline } from "../../deadline.js";
import type { Session, Undo } from "../dialect.js";
import { NO_SUCH_CONNECTION } from "./error-numbers.js";

/** A part of the driver that its types leave out. */
type Connector = new (options: { config: ConnectionOptions }) => Connection;

/** Nothing, if the server refuses or the caller's one stream is the only way to it. */
async function connectLike({ config }: Connection): Promise<Connection | undefined> {
  if (typeof config.stream === "object") return undefined;
  const { default: driver } = await import("mysql2");
  const other = new (driver.Connection as unknown as Connector)({ config });
  return new Promise((resolve) => {
    other.on("connect", () => resolve(other)).on("error", () => resolve(undefined));
  });
}

/** Until undone, the deadline ends the session's connection, or only its statement if it is the caller's. */
export async function startWatchdog(session: Session, deadline: Deadline): Promise<Undo> {
  const watchdog = deadline.leftMs > 0 && (await connectLike(session.handle as Connection));
  if (!watchdog) return async () => {};
  // Each finds the other by a named lock. Behind a proxy, an id could be a stranger's.
  const [writing, watching] = [`'asset_link:${randomUUID()}'`, `'asset_link:${randomUUID()}'`];
  await session.query(`DO GET_LOCK(${writing}, 0)`).catch((error: unknown) => {
    watchdog.destroy();
    throw error;
  });
  const isOverdue = `GET_LOCK(${watching}, 0) AND IS_USED_LOCK(${writing}) AND NOT SLEEP(${deadline.leftMs / 1000})`;
  const kill = `KILL ${session.lent ? "QUERY" : "CONNECTION"} IF(${isOverdue}, IS_USED_LOCK(${writing}), 0)`;
  const ended = new Promise((resolve) => void watchdog.query(kill, resolve));
  return async () => {
    const isWoken = await session
      .query(`KILL QUERY IF(RELEASE_LOCK(${writing}), IS_USED_LOCK(${watching}), 0)`)
      .then(
        () => true,
        (error: DriverError) => error.errno === NO_SUCH_CONNECTION,
      );
    if (!isWoken) return watchdog.destroy();
    await ended;
    await new Promise((resolve) => watchdog.end(resolve));
  };
}
