// The accounts and steps of docs/reference/mysql-accounts.md. Its own blocks are run, so that the manual is what is tested.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createAccount } from "./accounts.js";
import { runMysqlShell } from "./client-programs.js";
import type { Connection } from "./connection.js";
import { serverUrl } from "./context.js";
import { executeOn } from "./database.js";
import { projectRoot } from "./programs.js";

function block(title: string) {
  const manual = readFileSync(join(projectRoot, "docs/reference/mysql-accounts.md"), "utf8");
  return new RegExp(`^ *(?:--|#) mysql: ${title}\\n([^\`]*)`, "m").exec(manual)[1];
}

export const databaseOf = (url: string) => new URL(url).pathname.slice(1);

/** Make them before the database. The password is plain because PyMySQL would send the usual one as Latin-1. */
export async function createManualAccounts() {
  const [installer, linker] = [await createAccount("plain"), await createAccount("plain")];
  // As on a hosted server, the administrator is not root, whom MySQL lets drop a definer.
  const administrator = await createAccount("plain");
  await executeOn(
    serverUrl,
    `GRANT CREATE USER, SHOW_ROUTINE ON *.* TO ${administrator.name} WITH GRANT OPTION`,
  );
  const directory = mkdtempSync(join(tmpdir(), "asset-link-dumps-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));

  const filledIn = (text: string, url: string) =>
    text
      .replace(/\bairflow\b(?!\.sql)/g, databaseOf(url))
      .replace(/\binstaller\b/g, installer.name)
      .replace(/\blinker\b/g, linker.name);

  async function administer(url: string, sql: string) {
    await executeOn(
      serverUrl,
      `GRANT ALL ON ${databaseOf(url)}.* TO ${administrator.name} WITH GRANT OPTION`,
    );
    await executeOn(
      administrator.urlFor({ url }),
      ...filledIn(sql, url).trim().split(/;\s*/).filter(Boolean),
    );
  }
  const shell = (url: string, script: string) => runMysqlShell(url, filledIn(script, url), directory);

  return {
    installer,
    linker,
    administer,
    shell,
    runSqlBlock: (url: string, title: string) => administer(url, block(title)),
    runShellBlock: (url: string, title: string) => shell(url, block(title)),
  };
}

export const DUMP_WITH_ROUTINES =
  "mysqldump --single-transaction --no-tablespaces --set-gtid-purged=OFF --routines airflow > airflow.sql";

/** The accounts that are definers of our routines. */
export function definers(db: Connection) {
  return db.column(
    "SELECT DISTINCT SUBSTRING_INDEX(definer, '@', 1) FROM information_schema.routines WHERE routine_schema = DATABASE()",
  );
}

export async function rowsOfOurTables(db: Connection) {
  const tables = await db.column("SHOW TABLES LIKE 'asset\\_link\\_%'");
  const rows = {};
  for (const table of tables) rows[table] = await db.query(`SELECT * FROM ${table}`);
  return rows;
}
