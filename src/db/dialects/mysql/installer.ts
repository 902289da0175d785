import type { Connection } from "mysql2/promise";
import { type DriverError, installerBusy } from "../../../errors.js";
import { render } from "../../template.js";
import type { InstalledRoutine, Installer, Migration, Row, Session, TableRight, Undo } from "../dialect.js";
import { applyWithUmzug } from "../umzug.js";
import { ACCESS_DENIED, NO_SUCH_ROUTINE, ROUTINE_DENIED, WRONG_ARGUMENT_COUNT } from "./error-numbers.js";

interface MysqlSession extends Session {
  connection: Connection;
  enterSchema(): Promise<Undo>;
}

/** A migration is a script for the mysql client. Its first and last pieces hold only that client's DELIMITER. */
function statementsOf(migration: Migration): string[] {
  return migration.sql.split("$$").slice(1, -1);
}

function statementNeeding({ privilege, table_name }: TableRight): string {
  return {
    SELECT: `SELECT 1 FROM ${table_name}`,
    INSERT: `INSERT INTO ${table_name} () VALUES ()`,
    UPDATE: `SELECT 1 FROM ${table_name} FOR UPDATE`,
    DELETE: `DELETE FROM ${table_name}`,
  }[privilege];
}

export function mysqlInstaller(session: MysqlSession): Installer {
  /** No routine takes so many arguments, so this never runs one. How it fails says what is there. */
  const knock = (routine: string): Promise<unknown> =>
    session.query(`CALL ${routine}(0, 0, 0, 0, 0, 0, 0, 0, 0)`).catch((error: DriverError) => {
      if ([WRONG_ARGUMENT_COUNT, NO_SUCH_ROUTINE, ROUTINE_DENIED].includes(error.errno ?? 0))
        return error.errno;
      throw error;
    });

  async function run(migration: Migration): Promise<void> {
    for (const statement of statementsOf(migration)) await session.query(statement);
  }

  return {
    async exclusively(work) {
      const leaveSchema = await session.enterSchema();
      try {
        const [row] = await session.query<Row>(render("mysql", "install.lock"));
        if (Number(row?.locked) !== 1) throw installerBusy();
        const result = await work();
        // The ledger's last row, where the server has autocommit off.
        await session.query("COMMIT");
        return result;
      } finally {
        // If the connection is lost, so is the lock, and the first error is the one to report.
        await session.query(render("mysql", "install.unlock")).then(leaveSchema, () => {});
      }
    },

    apply: (migrations) => applyWithUmzug(session, migrations, run),

    restore: run,

    async remove(routines, tables) {
      // The tables first: they need the right that an account is likeliest to lack, and DDL cannot be undone.
      if (tables.length > 0) await session.query(`DROP TABLE ${tables.join(", ")}`);
      for (const routine of routines) await session.query(`DROP PROCEDURE IF EXISTS ${routine}`);
    },

    async findRoutines(names) {
      const sql = render("mysql", "catalog.routines");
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
