import { resolve } from "node:path";
import type { Database } from "better-sqlite3";
import { refusal } from "../../../errors.js";
import type { Dialect } from "../dialect.js";
import { connect } from "./connect.js";
import { SqliteSession } from "./session.js";

function refuseSchema(schema?: string): void {
  if (schema && schema !== "main") throw refusal("no_schemas");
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
    return new SqliteSession(sqlite, await connect(url), false);
  },

  nameOf: ({ database = "" }) => `the SQLite file ${resolve(database)}`,

  settlesTls: () => true,

  translate: (error) =>
    String(error.code).startsWith("SQLITE_READONLY")
      ? refusal("read_only", { reason: error.message }, error)
      : undefined,

  // A transaction that starts with the write lock cannot deadlock.
  isDeadlock: () => false,

  isLockTimeout: (error) => String(error.code).startsWith("SQLITE_BUSY"),
};
