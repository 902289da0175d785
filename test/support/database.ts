import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { connect, engineOf, sqlitePath } from "./connection.js";

export function uniqueName() {
  return `asset_link_test_${randomBytes(5).toString("hex")}`;
}

export async function executeOn(url: string, ...statements: string[]) {
  const connection = await connect(url);
  try {
    for (const statement of statements) await connection.query(statement);
  } finally {
    await connection.close();
  }
}

/** An empty database. `drop` also closes the connections that `connect` opened. */
export async function createDatabase(serverUrl: string) {
  const engine = engineOf(serverUrl);
  const name = uniqueName();
  const url =
    engine === "sqlite"
      ? `${serverUrl}/${name}.db`
      : Object.assign(new URL(serverUrl), { pathname: name }).href;
  if (engine !== "sqlite") await executeOn(serverUrl, `CREATE DATABASE ${name}`);
  const connections = [];
  return {
    engine,
    name,
    url,
    async connect(as = url) {
      const connection = await connect(as);
      connections.push(connection);
      return connection;
    },
    async drop() {
      for (const connection of connections) await connection.close();
      if (engine === "sqlite") rmSync(sqlitePath(url), { force: true });
      else await executeOn(serverUrl, `DROP DATABASE ${name}${engine === "postgres" ? " WITH (FORCE)" : ""}`);
    },
  };
}
