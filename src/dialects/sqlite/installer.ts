import { accessSync, constants } from "node:fs";
import { render } from "../../template.js";
import { inTransaction } from "../../transaction.js";
import type { InstalledRoutine, Installer, Migration } from "../dialect.js";
import { applyWithUmzug } from "../umzug.js";
import type { SqliteSession } from "./session.js";

export function sqliteInstaller(session: SqliteSession): Installer {
  const run = async (migration: Migration): Promise<void> => void session.database.exec(migration.sql);

  return {
    exclusively: (work) => inTransaction(session, work),

    apply: (migrations) => applyWithUmzug(session, migrations, run),

    restore: run,

    async remove() {
      session.database.exec(
        "DROP TABLE IF EXISTS asset_link_statement; DROP TABLE IF EXISTS asset_link_migration",
      );
    },

    async findRoutines() {
      const sql = render("sqlite", "queries/installed_routines");
      const steps = session.hasStatements()
        ? await session.query<{ name: string; definition: string }>(sql)
        : [];
      const found = new Map<string, InstalledRoutine>();
      for (const { name, definition } of steps) {
        const earlier = found.get(name)?.definition;
        found.set(name, { definition: earlier ? `${earlier},\n${definition}` : definition, callable: true });
      }
      return found;
    },

    definitionIn: (migration) => /\bVALUES\n(.*);/s.exec(migration.sql)?.[1] ?? "",

    async hasRight({ right }) {
      const { name, memory, readonly } = session.database;
      if (right === "SELECT") return true;
      try {
        if (!memory) accessSync(name, constants.W_OK);
        return !readonly;
      } catch {
        return false;
      }
    },
  };
}
