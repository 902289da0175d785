// Each engine's own client and dump programs, pointed at a test database.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { engineOf, sqlitePath } from "./connection.js";
import { cliPath, condaBin, findProgram, mysqlBin, postgresBin, run } from "./programs.js";

function program(directory: string, name: string) {
  return existsSync(join(directory, name)) ? join(directory, name) : name;
}

const sqlite3 = () => findProgram("sqlite3") ?? join(condaBin("sqlite", ["sqlite"]), "sqlite3");

function mysqlLogin(url: string) {
  const { hostname, port, username, password } = new URL(url);
  const server = ["--no-defaults", "--protocol=tcp", "-h", hostname, "-P", port || "3306", "-u", username];
  return { server, env: { MYSQL_PWD: decodeURIComponent(password) } };
}

function runMysql(name: string, url: string, flags: string[], input = "", version?: string) {
  const { server, env } = mysqlLogin(url);
  const { pathname } = new URL(url);
  return run(program(mysqlBin(version), name), [...server, ...flags, pathname.slice(1)], { input, env });
}

/** Runs a shell script in which `mysql`, `mysqldump` and `asset-link` log in as `url` says. It stops at the first failure. */
export function runMysqlShell(url: string, script: string, cwd: string) {
  const { server, env } = mysqlLogin(url);
  const commands = [
    ...["mysql", "mysqldump"].map(
      (name) => `${name}() { command "${program(mysqlBin(), name)}" ${server.join(" ")} "$@"; }`,
    ),
    `asset-link() { "${process.execPath}" "${cliPath}" "$@"; }`,
  ];
  const database = { AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: url, DATABASE_URL: url };
  return run("bash", ["-e", "-o", "pipefail", "-c", [...commands, script].join("\n")], {
    cwd,
    env: { ...env, ...database },
  });
}

export function pipeIntoClient(url: string, input: string, flags: string[] = []) {
  return {
    sqlite: () => run(sqlite3(), [...flags, sqlitePath(url)], { input }),
    postgres: () =>
      run(program(postgresBin(), "psql"), ["-X", "-v", "ON_ERROR_STOP=1", ...flags, url], { input }),
    mysql: () => runMysql("mysql", url, flags, input),
  }[engineOf(url)]();
}

export async function dump(url: string, mysqldumpFlags: string[] = [], mysqlVersion?: string) {
  const { status, stdout, stderr } = await {
    sqlite: () => run(sqlite3(), [sqlitePath(url), ".dump"]),
    postgres: () => run(program(postgresBin(), "pg_dump"), ["--no-owner", url]),
    mysql: () => runMysql("mysqldump", url, ["--set-gtid-purged=OFF", ...mysqldumpFlags], "", mysqlVersion),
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
