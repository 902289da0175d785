// The migrations that this package ships. Each defines one routine, and is named for it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { DialectName, Migration } from "./dialects/dialect.js";

export function migrationsDirectory(dialect: DialectName): string {
  return fileURLToPath(new URL(`../migrations/${dialect}`, import.meta.url));
}

export function readMigrations(dialect: DialectName): Migration[] {
  const directory = migrationsDirectory(dialect);
  const names = readdirSync(directory).flatMap((file) => /^\d{4}_\w+(?=\.sql$)/.exec(file) ?? []);
  return names.sort().map((name) => ({
    name,
    routine: `asset_link_${name.slice("0000_".length)}`,
    sql: readFileSync(join(directory, `${name}.sql`), "utf8"),
  }));
}

/** For each routine, the migration that defined it last. */
export function latestByRoutine(migrations: Migration[]): Map<string, Migration> {
  return new Map(migrations.map((migration) => [migration.routine, migration]));
}

/** Ignores comments and layout, which the mysql client and dump tools do not keep. */
export function isSameSql(one: string, other: string): boolean {
  const essence = (sql: string): string => sql.replace(/--.*/g, "").replace(/\s+/g, " ").trim();
  return essence(one) === essence(other);
}
