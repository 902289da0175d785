import { accessSync, constants } from "node:fs";
import type { Database } from "better-sqlite3";
import { render } from "../../template.js";
import { inTransaction } from "../../transaction.js";
import type { Installer, Migration, Session } from "../dialect.js";
import { applyWithUmzug } from "../umzug.js";

// The wait for the lock still ends with the connection's own timeout.
const NO_TIME_LIMIT = 0;

interface SqliteSession extends Session {
  database: Database;
  hasStatements(): boolean;
}

export function sqliteInstaller(session: SqliteSession): Installer {
  const run = async (migration: Migration): Promise<void> => void session.database.exec(migration.sql);

  return {
    exclusively: (work) => inTransaction(session, work, NO_TIME_LIMIT),

    apply: (migrations) => applyWithUmzug(session, migrations, run),

    restore: run,

    async remove(_routines, tables) {
      for (const table of tables) session.database.exec(`DROP TABLE ${table}`);
    },

    async findRoutines() {
      const sql = render("sqlite", "catalog.routines");
      const rows = session.hasStatements()
        ? await session.query<{ name: string; definition: string }>(sql)
        : [];
      return new Map(rows.map(({ name, definition }) => [name, { definition, callable: true }]));
    },

    async hasRight({ privilege }) {
      const { name, memory, readonly } = session.database;
      if (privilege === "SELECT") return true;
      try {
        if (!memory) accessSync(name, constants.W_OK);
        return !readonly;
      } catch {
        return false;
      }
    },
  };
}
