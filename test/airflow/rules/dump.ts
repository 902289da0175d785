// Copies a database through its engine's own dump and restore programs.
import { join } from "node:path";
import { engineOf, sqlitePath } from "../../support/connection.js";
import { mysqlBin, output, postgresBin } from "../../support/programs.js";

function mysqlClient(program: string, url: string, flags: string[], input = "") {
  const { hostname, port, username, password, pathname } = new URL(url);
  const server = ["--protocol=tcp", `--host=${hostname}`, `--port=${port || 3306}`];
  const args = ["--no-defaults", ...server, `--user=${decodeURIComponent(username)}`, ...flags];
  const env = { MYSQL_PWD: decodeURIComponent(password) };
  return output(join(mysqlBin(), program), [...args, pathname.slice(1)], { input, env });
}

const programs = {
  sqlite: {
    dump: (url) => output("sqlite3", [sqlitePath(url), ".dump"]),
    restore: (url, input) => output("sqlite3", ["-bail", sqlitePath(url)], { input }),
  },
  postgres: {
    dump: (url) => output(join(postgresBin(), "pg_dump"), [url]),
    restore: (url, input) =>
      output(join(postgresBin(), "psql"), ["-Xq", "-vON_ERROR_STOP=1", url], { input }),
  },
  mysql: {
    dump: (url, flags) => mysqlClient("mysqldump", url, ["--set-gtid-purged=OFF", ...flags]),
    restore: (url, input) => mysqlClient("mysql", url, [], input),
  },
};

export async function dumpAndRestore(from: string, to: string, mysqldumpFlags: string[] = []) {
  const { dump, restore } = programs[engineOf(from)];
  await restore(to, await dump(from, mysqldumpFlags));
}
