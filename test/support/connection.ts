// The tests' own way into a database. It shares no code with the package.
import Sqlite from "better-sqlite3";
import mysql from "mysql2/promise";
import pg from "pg";

export type Engine = "sqlite" | "postgres" | "mysql";
export const ENGINES: Engine[] = ["sqlite", "postgres", "mysql"];

export function engineOf(url: string): Engine {
  return ENGINES.find((engine) => url.startsWith(engine));
}

export function sqlitePath(url: string) {
  return url.slice("sqlite:///".length);
}

const drivers = {
  sqlite(url) {
    const driver = new Sqlite(sqlitePath(url), { timeout: 60_000 });
    const query = async (sql, values) => {
      const statement = driver.prepare(sql);
      const bound = values.map((value) => (typeof value === "boolean" ? Number(value) : value));
      if (statement.reader) return statement.all(...bound);
      statement.run(...bound);
      return [];
    };
    return { driver, query, close: async () => driver.close() };
  },

  async postgres(url) {
    const driver = new pg.Client(url);
    driver.on("error", () => {});
    driver.setTypeParser(pg.types.builtins.INT8, Number);
    await driver.connect();
    const query = async (sql, values) => {
      let position = 0;
      const numbered = values.length ? sql.replaceAll("?", () => `$${++position}`) : sql;
      return (await driver.query(numbered, values)).rows;
    };
    return { driver, query, close: () => driver.end() };
  },

  async mysql(url) {
    const driver = await mysql.createConnection({
      uri: url,
      dateStrings: true,
      allowPublicKeyRetrieval: true,
    });
    driver.on("error", () => {});
    await driver.query("SET time_zone = '+00:00', transaction_isolation = 'READ-COMMITTED'");
    const query = async (sql, values) => {
      const [rows] = await driver.query(sql, values);
      return Array.isArray(rows) ? rows : [];
    };
    return { driver, query, close: async () => driver.destroy() };
  },
};

export const urlOfDriver = new WeakMap<object, string>();

/** A session as Airflow opens it: in UTC, at READ COMMITTED. Placeholders are `?` on every engine. */
export async function connect(url: string) {
  const engine = engineOf(url);
  const { driver, query, close } = await drivers[engine](url);
  urlOfDriver.set(driver, url);
  const quote = (name) => (engine === "mysql" ? `\`${name}\`` : `"${name}"`);
  const column = async (sql, values = []) => (await query(sql, values)).map((row) => Object.values(row)[0]);
  return {
    engine,
    driver,
    close,
    column,
    query: (sql: string, values = []) => query(sql, values),
    value: async (sql: string, values = []) => (await column(sql, values))[0],
    begin: () => query(engine === "sqlite" ? "BEGIN IMMEDIATE" : "BEGIN", []),
    async insert(table: string, rows) {
      for (let start = 0; start < rows.length; start += 1000) {
        const batch = rows.slice(start, start + 1000);
        const names = Object.keys(batch[0]);
        const tuples = batch.map(() => `(${names.map(() => "?").join()})`).join();
        const values = batch.flatMap((row) => names.map((name) => row[name] ?? null));
        await query(`INSERT INTO ${table} (${names.map(quote).join()}) VALUES ${tuples}`, values);
      }
    },
  };
}

export type Connection = Awaited<ReturnType<typeof connect>>;
