// Each engine's own client and dump programs, pointed at a test database.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { engineOf, sqlitePath } from "./connection.js";
import { condaBin, findProgram, mysqlBin, postgresBin, run } from "./programs.js";

function program(directory: string, name: string) {
  return existsSync(join(directory, name)) ? join(directory, name) : name;
}

const sqlite3 = () => findProgram("sqlite3") ?? join(condaBin("sqlite", ["sqlite"]), "sqlite3");

function runMysql(name: string, url: string, flags: string[], input = "") {
  const { hostname, port, username, password, pathname } = new URL(url);
  const server = ["--no-defaults", "--protocol=tcp", "-h", hostname, "-P", port || "3306", "-u", username];
  const env = { MYSQL_PWD: decodeURIComponent(password) };
  return run(program(mysqlBin(), name), [...server, ...flags, pathname.slice(1)], { input, env });
}

export function pipeIntoClient(url: string, input: string, flags: string[] = []) {
  return {
    sqlite: () => run(sqlite3(), [...flags, sqlitePath(url)], { input }),
    postgres: () =>
      run(program(postgresBin(), "psql"), ["-X", "-v", "ON_ERROR_STOP=1", ...flags, url], { input }),
    mysql: () => runMysql("mysql", url, flags, input),
  }[engineOf(url)]();
}

export async function dump(url: string, mysqldumpFlags: string[] = []) {
  const { status, stdout, stderr } = await {
    sqlite: () => run(sqlite3(), [sqlitePath(url), ".dump"]),
    postgres: () => run(program(postgresBin(), "pg_dump"), ["--no-owner", url]),
    mysql: () => runMysql("mysqldump", url, ["--set-gtid-purged=OFF", ...mysqldumpFlags]),
  }[engineOf(url)]();
  if (status !== 0) throw new Error(stderr);
  return stdout;
}

export async function restore(url: string, script: string) {
  const { status, stderr } = await pipeIntoClient(url, script);
  if (status !== 0) throw new Error(stderr);
}

export async function dumpAndRestore(from: string, to: string, mysqldumpFlags: string[] = []) {
  await restore(to, await dump(from, mysqldumpFlags));
}
