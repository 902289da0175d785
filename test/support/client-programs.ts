// psql, mysql and sqlite3, pointed at a test database.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { engineOf, sqlitePath } from "./connection.js";
import { condaBin, findProgram, mysqlBin, postgresBin, run } from "./programs.js";

function program(directory: string, name: string) {
  return existsSync(join(directory, name)) ? join(directory, name) : name;
}

export function pipeIntoClient(url: string, input: string, flags: string[] = []) {
  if (engineOf(url) === "sqlite") {
    const sqlite3 = findProgram("sqlite3") ?? join(condaBin("sqlite", ["sqlite"]), "sqlite3");
    return run(sqlite3, [...flags, sqlitePath(url)], { input });
  }
  if (engineOf(url) === "postgres") {
    return run(program(postgresBin(), "psql"), ["-X", "-v", "ON_ERROR_STOP=1", ...flags, url], { input });
  }
  const { hostname, port, username, password, pathname } = new URL(url);
  const args = [
    "--no-defaults",
    "--protocol=tcp",
    "-h",
    hostname,
    "-P",
    port || "3306",
    "-u",
    username,
    ...flags,
    pathname.slice(1),
  ];
  return run(program(mysqlBin(), "mysql"), args, { input, env: { MYSQL_PWD: decodeURIComponent(password) } });
}
