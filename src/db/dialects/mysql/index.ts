import type { Connection, Pool } from "mysql2/promise";
import { AssetLinkError, isErrorCode, refusal } from "../../../errors.js";
import type { Dialect } from "../dialect.js";
import { connect, nameOf, settlesTls } from "./connect.js";
import { ACCESS_DENIED, DEADLOCK, LOCK_WAIT_TIMEOUT, QUERY_TIMEOUT } from "./error-numbers.js";
import { MysqlSession, quoteName } from "./session.js";

export const mysql: Dialect = {
  name: "mysql",

  useSchema: (schema) => `USE ${quoteName(schema)};`,

  recognises: (handle) => "execute" in handle && "escapeId" in handle,

  async adopt(handle, schema) {
    const promised = "promise" in handle ? (handle as { promise(): object }).promise() : handle;
    if (!("getConnection" in promised)) return new MysqlSession(mysql, promised as Connection, schema);
    const connection = await (promised as Pool).getConnection();
    return new MysqlSession(mysql, connection, schema, async () => connection.release());
  },

  async open(url, schema) {
    const connection = await connect(url);
    // A lost connection also fails the query in flight. With no listener it would end the process.
    connection.on("error", () => {});
    const close = (): Promise<void> => connection.end().catch(() => connection.destroy());
    // The whole connection rather than its query, so that no next one can start.
    const cancel = async (): Promise<void> => {
      const other = await connect(url);
      await other.query(`KILL ${connection.threadId}`).finally(() => other.end());
    };
    return new MysqlSession(mysql, connection, schema, close, cancel);
  },

  nameOf,

  settlesTls,

  translate(error) {
    if (isErrorCode(error.sqlState)) return new AssetLinkError(error.sqlState, error.message, error);
    if (ACCESS_DENIED.includes(error.errno))
      return refusal("missing_right", { reason: error.message }, error);
    if (error.errno === QUERY_TIMEOUT) return refusal("timed_out", {}, error);
    return undefined;
  },

  isDeadlock: (error) => error.errno === DEADLOCK,

  isLockTimeout: (error) => error.errno === LOCK_WAIT_TIMEOUT,
};
