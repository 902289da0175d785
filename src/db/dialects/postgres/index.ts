import { once } from "node:events";
import type pg from "pg";
import { AssetLinkError, isErrorCode, refusal } from "../../../errors.js";
import type { Dialect } from "../dialect.js";
import { connect, nameOf } from "./connect.js";
import { PostgresSession, quoteName } from "./session.js";

const INSUFFICIENT_PRIVILEGE = "42501";
const QUERY_CANCELED = "57014";
const IDLE_IN_TRANSACTION = "25P03";
const DEADLOCK_DETECTED = "40P01";
const LOCK_NOT_AVAILABLE = "55P03";

// A lost connection also fails the query in flight. With no listener it would end the process.
const ignore = (): void => {};

/** Parts of the driver that its types leave out. */
interface Cancellable {
  processID: number;
  secretKey: number;
}

interface CancelChannel extends pg.Connection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
}

/** By the protocol's own request, which needs no login and passes through PgBouncer. */
async function cancel(client: pg.Client): Promise<void> {
  const { Connection } = await import("pg");
  const { host, port, processID, secretKey } = client as pg.Client & Cancellable;
  // Nothing more is sent, so no next query can start.
  client.connection.stream.cork();
  const channel = new Connection() as CancelChannel;
  if (host.startsWith("/")) channel.connect(`${host}/.s.PGSQL.${port}`);
  else channel.connect(port, host);
  await once(channel, "connect");
  channel.cancel(processID, secretKey);
  await once(channel, "end");
}

export const postgres: Dialect = {
  name: "postgres",

  useSchema: (schema) => `SET LOCAL search_path = ${quoteName(schema)};`,

  recognises: (handle) => "escapeIdentifier" in handle || "idleCount" in handle,

  async adopt(handle, schema) {
    if (!("idleCount" in handle)) return new PostgresSession(postgres, handle as pg.Client, schema);
    const client = (await (handle as pg.Pool).connect()).on("error", ignore);
    return new PostgresSession(postgres, client, schema, async () => client.off("error", ignore).release());
  },

  async open(url, schema) {
    const client = (await connect(url)).on("error", ignore);
    return new PostgresSession(
      postgres,
      client,
      schema,
      () => client.end(),
      () => cancel(client),
    );
  },

  nameOf,

  settlesTls: ({ options }) => options.has("sslmode"),

  translate(error) {
    if (isErrorCode(error.code)) return new AssetLinkError(error.code, error.message, error);
    if (error.code === INSUFFICIENT_PRIVILEGE)
      return refusal("missing_right", { reason: error.message }, error);
    if (error.code === QUERY_CANCELED || error.code === IDLE_IN_TRANSACTION)
      return refusal("timed_out", {}, error);
    return undefined;
  },

  isDeadlock: (error) => error.code === DEADLOCK_DETECTED,

  isLockTimeout: (error) => error.code === LOCK_NOT_AVAILABLE,
};
