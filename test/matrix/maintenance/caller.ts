// A connection that stays open and calls routines, as a scheduler's does.
import { storedSteps } from "../../support/callers.js";
import type { Connection } from "../../support/connection.js";

/** Keeps each step prepared, as Python's driver does, so that SQLite has to prepare it again by itself. */
function sqliteCaller(db: Connection) {
  const prepared = new Map();
  return async ({ routine, args }) => {
    const bindable = (value) => (typeof value === "boolean" ? Number(value) : value);
    const named = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, bindable(value)]));
    const rows = [];
    for (const sql of await storedSteps(db, routine)) {
      if (!prepared.has(sql)) prepared.set(sql, db.driver.prepare(sql));
      const statement = prepared.get(sql);
      const row = statement.reader ? statement.get(named) : void statement.run(named);
      if (row?.error_code) throw Object.assign(new Error(row.error_message), { code: row.error_code });
      if (row) rows.push(row);
      if (row?.done === 1) break;
    }
    return rows;
  };
}

export function callerOn(db: Connection) {
  if (db.engine === "sqlite") return sqliteCaller(db);
  return async ({ routine, args }) => {
    const values = Object.values(args);
    const rows = await db.query(`CALL asset_link_${routine}(${values.map(() => "?").join()})`, values);
    return db.engine === "mysql" ? rows.filter(Array.isArray) : rows;
  };
}

/** One of our own error codes, a missing right, or a lock. */
export function refusalIn(error) {
  const code = error.sqlState ?? error.code;
  if (/^AL\d{3}$/.test(code)) return code;
  if ([1205, 3572].includes(error.errno)) return "locked";
  return code === "42501" || error.errno === 1142 ? "denied" : undefined;
}
