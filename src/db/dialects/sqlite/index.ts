import { resolve } from "node:path";
import type { Database } from "better-sqlite3";
import { AssetLinkError, cannotConnect, type DriverError, ErrorCode } from "../../../errors.js";
import type { Dialect } from "../dialect.js";
import { SqliteSession } from "./session.js";

const BUSY_TIMEOUT_MS = 30_000;

function refuseSchema(schema?: string): void {
  if (schema && schema !== "main") {
    throw new AssetLinkError(ErrorCode.BadArgument, "SQLite has no schemas; leave the schema out");
  }
}

export async function openFile(path: string, fileMustExist: boolean): Promise<Database> {
  const { default: Sqlite } = await import("better-sqlite3").catch((error: DriverError) => {
    throw cannotConnect("SQLite", error, 'run "npm install better-sqlite3"');
  });
  try {
    const database = new Sqlite(resolve(path), { fileMustExist, timeout: BUSY_TIMEOUT_MS });
    // SQLite's own default of 2 MB. The driver's is 16, which a large link would fill for no gain.
    database.pragma("cache_size = -2000");
    return database;
  } catch (error) {
    const remedy = "check the path, where sqlite:/// takes a relative path and sqlite://// an absolute one";
    throw cannotConnect(resolve(path), error as DriverError, remedy);
  }
}

export const sqlite: Dialect = {
  name: "sqlite",

  useSchema(schema) {
    refuseSchema(schema);
    return "";
  },

  recognises: (handle) => "pragma" in handle,

  async adopt(handle, schema) {
    refuseSchema(schema);
    return new SqliteSession(sqlite, handle as Database, true);
  },

  async open(url, schema) {
    refuseSchema(schema);
    return new SqliteSession(sqlite, await openFile(url.database ?? "", true), false);
  },

  translate(error) {
    if (!String(error.code).startsWith("SQLITE_READONLY")) return undefined;
    const remedy = "this account must be able to write the file and its directory";
    return new AssetLinkError(ErrorCode.MissingRight, `${error.message}; ${remedy}`, error);
  },

  // A transaction that starts with the write lock cannot deadlock.
  isDeadlock: () => false,
};
