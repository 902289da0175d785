import type pg from "pg";
import { AssetLinkError, type DriverError, ErrorCode, installerBusy } from "../../../errors.js";
import { render } from "../../template.js";
import type { InstalledRoutine, Installer, Row, Session } from "../dialect.js";

const silent = (): void => {};

interface PostgresSession extends Session {
  client: pg.ClientBase;
  enterSchema(): Promise<void>;
}

export function postgresInstaller(session: PostgresSession): Installer {
  return {
    async exclusively(work) {
      await session.begin();
      try {
        await session.query(render("postgres", "install.lock"));
        await session.enterSchema();
        const result = await work();
        // If node-pg-migrate ran anything it has committed already, and this only warns.
        await session.query("COMMIT");
        return result;
      } catch (error) {
        await session.query("ROLLBACK").catch(silent);
        throw session.dialect.isLockTimeout(error as DriverError) ? installerBusy(error) : error;
      }
    },

    async apply(_migrations, directory) {
      const { runner } = await import("node-pg-migrate");
      const [row] = await session.query<Row>("SELECT current_schema() AS name");
      const schema = String(row?.name);
      // node-pg-migrate puts the name into its SQL unescaped.
      if (/["'\\]/.test(schema)) {
        const message = `the schema's name has a quote or backslash; install with "asset-link sql" instead`;
        throw new AssetLinkError(ErrorCode.BadArgument, message);
      }
      // The runner would make it too, but hides the error's code when it may not.
      await session.query(render("postgres", "install.ledger"));
      await runner({
        dbClient: session.client,
        dir: directory,
        direction: "up",
        migrationsSchema: schema,
        migrationsTable: "asset_link_migration",
        // Its own lock is a session's, which is unsafe through PgBouncer. We hold a transaction's.
        noLock: true,
        singleTransaction: true,
        // The ledger names migrations that have been superseded and deleted.
        checkOrder: false,
        logger: { info: silent, warn: silent, error: silent },
      });
    },

    async restore(migration) {
      await session.query(migration.sql);
    },

    async remove(routines, tables) {
      for (const routine of routines) await session.query(`DROP PROCEDURE ${routine}`);
      for (const table of tables) await session.query(`DROP TABLE ${table}`);
    },

    async findRoutines() {
      const sql = render("postgres", "catalog.routines");
      const rows = await session.query<InstalledRoutine & { name: string }>(sql);
      return new Map(rows.map((row) => [row.name, row]));
    },

    async hasRight({ privilege, table_name }) {
      // A row lock needs UPDATE on any one column.
      const check = privilege === "UPDATE" ? "has_any_column_privilege" : "has_table_privilege";
      const [row] = await session.query<Row>(`SELECT ${check}('${table_name}', '${privilege}') AS granted`);
      return row?.granted === true;
    },
  };
}
