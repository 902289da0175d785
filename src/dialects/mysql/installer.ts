import { type DriverError, installerBusy } from "../../errors.js";
import { render } from "../../template.js";
import type { InstalledRoutine, Installer, Migration, Row, TableRight } from "../dialect.js";
import { applyWithUmzug } from "../umzug.js";
import { ACCESS_DENIED, NO_SUCH_ROUTINE, ROUTINE_DENIED, WRONG_ARGUMENT_COUNT } from "./error-numbers.js";
import type { MysqlSession } from "./session.js";

/** A migration is a script for the mysql client. DELIMITER is that client's, and the server refuses it. */
function statementsOf(migration: Migration): string[] {
  const script = migration.sql.replace(/^DELIMITER .*$/gm, "");
  return script.split("$$").filter((statement) => statement.trim());
}

/** The last statement. One before it drops the version that it replaces. */
function createStatement(migration: Migration): string {
  return statementsOf(migration).at(-1) ?? "";
}

function statementNeeding({ right, table, column }: TableRight): string {
  return {
    SELECT: `SELECT ${column} FROM ${table}`,
    INSERT: `INSERT INTO ${table} (${column}) VALUES (0)`,
    UPDATE: `UPDATE ${table} SET ${column} = 0`,
    DELETE: `DELETE FROM ${table}`,
  }[right];
}

export function mysqlInstaller(session: MysqlSession): Installer {
  /** Every routine takes arguments, so this never runs one. How it fails says what is there. */
  const knock = (routine: string): Promise<unknown> =>
    session.query(`CALL ${routine}()`).catch((error: DriverError) => {
      if ([WRONG_ARGUMENT_COUNT, NO_SUCH_ROUTINE, ROUTINE_DENIED].includes(error.errno ?? 0))
        return error.errno;
      throw error;
    });

  return {
    async exclusively(work) {
      const leaveSchema = await session.enterSchema();
      try {
        const [row] = await session.query<Row>(render("mysql", "install/lock"));
        if (Number(row?.locked) !== 1) throw installerBusy();
        const result = await work();
        // The ledger's last row, where the server has autocommit off.
        await session.query("COMMIT");
        return result;
      } finally {
        // If the connection is lost, so is the lock, and the first error is the one to report.
        await session.query(render("mysql", "install/unlock")).then(leaveSchema, () => {});
      }
    },

    apply: (migrations) =>
      applyWithUmzug(session, migrations, async (migration) => {
        for (const statement of statementsOf(migration)) await session.query(statement);
      }),

    async restore(migration, exists) {
      if (exists) await session.query(`DROP PROCEDURE ${migration.routine}`);
      await session.query(createStatement(migration));
    },

    async remove(routines) {
      // The ledger first: it needs the right that an account is likeliest to lack, and DDL cannot be undone.
      await session.query("DROP TABLE IF EXISTS asset_link_migration");
      for (const routine of routines) await session.query(`DROP PROCEDURE IF EXISTS ${routine}`);
    },

    async findRoutines(names) {
      const sql = render("mysql", "queries/installed_routines");
      const visible = await session.query<{ name: string; definition: string | null }>(sql);
      const found = new Map<string, InstalledRoutine>();
      for (const name of names) {
        const answer = await knock(name);
        const row = visible.find((routine) => routine.name === name);
        if (answer === NO_SUCH_ROUTINE) continue;
        found.set(name, { definition: row?.definition ?? null, callable: answer === WRONG_ARGUMENT_COUNT });
      }
      return found;
    },

    definitionIn: (migration) => /^(routine: )?BEGIN$.*/ms.exec(createStatement(migration))?.[0] ?? "",

    // Preparing checks rights, those from roles too, and runs nothing.
    async hasRight(right) {
      const sql = statementNeeding(right);
      try {
        await session.connection.prepare(sql);
        session.connection.unprepare(sql);
        return true;
      } catch (error) {
        if (ACCESS_DENIED.includes((error as DriverError).errno)) return false;
        throw error;
      }
    },
  };
}
