// What operators and upgrades do to a live database. Each may make the server prepare a routine's statements again.
import { dump } from "../../support/client-programs.js";

const execute = (sql: string) => (database) => database.db.query(sql);

/** MySQL reports a failure of these as a row. */
const onMysqlTables = (command: string) => async (database) => {
  const rows = await database.db.query(`${command} TABLE ${database.tables.join()}`);
  const failure = rows.find(({ Msg_type }) => /error/i.test(Msg_type));
  if (failure) throw new Error(failure.Msg_text);
};

const mysqldump =
  (...flags: string[]) =>
  (database, version: string) =>
    dump(database.url, ["--routines", ...flags], version);

async function addColumns({ db, tables }) {
  for (const table of tables) await db.query(`ALTER TABLE ${table} ADD COLUMN added_later INTEGER`);
}

/** Each is given one database of databases.ts, whose own connection `db` makes none of the compared calls. */
export const CHORES = {
  mysql: {
    "FLUSH TABLES": execute("FLUSH TABLES"),
    "mysqldump --single-transaction --flush-logs": mysqldump("--single-transaction", "--flush-logs"),
    "mysqldump --lock-all-tables": mysqldump("--lock-all-tables"),
    "OPTIMIZE TABLE": onMysqlTables("OPTIMIZE"),
    "ANALYZE TABLE": onMysqlTables("ANALYZE"),
    "ALTER TABLE": addColumns,
  },
  postgres: {
    pg_dump: ({ url }) => dump(url),
    "VACUUM FULL": execute("VACUUM FULL"),
    ANALYZE: execute("ANALYZE"),
    REINDEX: execute("REINDEX SCHEMA public"),
    "ALTER TABLE": addColumns,
    "DISCARD PLANS in each caller": ({ states }) =>
      Promise.all(states.map(({ db }) => db.query("DISCARD PLANS"))),
  },
  sqlite: {
    ".dump": ({ url }) => dump(url),
    VACUUM: execute("VACUUM"),
    ANALYZE: execute("ANALYZE"),
    REINDEX: execute("REINDEX"),
    "ALTER TABLE": addColumns,
  },
};
