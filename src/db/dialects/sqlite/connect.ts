import { resolve } from "node:path";
import type { Database } from "better-sqlite3";
import { cannotConnect, type DriverError } from "../../../errors.js";
import { millisecondsIn } from "../../url.js";
import type { DatabaseUrl } from "../dialect.js";

/** By primary result code, which an extended one starts with. */
const REMEDIES: Record<string, string> = {
  SQLITE_BUSY: "another process holds its lock; try again, or wait longer with ?timeout=SECONDS in the URL",
  SQLITE_NOTADB: "it is damaged, or is not SQLite's",
  SQLITE_CORRUPT: "restore it from a backup, or try sqlite3's .recover",
};

export async function openFile(path: string, fileMustExist: boolean, timeout = 0): Promise<Database> {
  const { default: Sqlite } = await import("better-sqlite3").catch((error: DriverError) => {
    throw cannotConnect("SQLite", error, 'run "npm install better-sqlite3"');
  });
  try {
    const database = new Sqlite(resolve(path), { fileMustExist, timeout });
    // SQLite's own default of 2 MB. The driver's is 16, which a large link would fill for no gain.
    database.pragma("cache_size = -2000");
    return database;
  } catch (error) {
    const remedy =
      REMEDIES[/^SQLITE_[A-Z]+/.exec((error as DriverError).code ?? "")?.[0] ?? ""] ??
      "check the path, where sqlite:/// takes a relative path and sqlite://// an absolute one";
    throw cannotConnect(resolve(path), error as DriverError, remedy);
  }
}

export function connect({ database = "", options }: DatabaseUrl): Promise<Database> {
  return openFile(database, true, millisecondsIn("timeout", options.get("timeout") ?? "30"));
}
