// The migrations that this package ships. Each defines one routine, or our tables, and is named for that. Or else it changes our tables once.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { DialectName, Migration } from "../db/dialects/dialect.js";

/** Stands among the routines, since its migration too is safe to repeat, and restores what is missing. */
export const TABLES = "asset_link_tables";

export function migrationsDirectory(dialect: DialectName): string {
  return fileURLToPath(new URL(`../../migrations/${dialect}`, import.meta.url));
}

export function readMigrations(dialect: DialectName): Migration[] {
  const directory = migrationsDirectory(dialect);
  const names = readdirSync(directory).flatMap((file) => /^\d{4}_\w+(?=\.sql$)/.exec(file) ?? []);
  return names.sort().map((name) => ({
    name,
    routine: routineOf(name),
    sql: readFileSync(join(directory, `${name}.sql`), "utf8"),
  }));
}

export const routineOf = (name: string): string => `asset_link_${name.slice("0000_".length)}`;

export function definesNoRoutine({ name }: Migration): boolean {
  return name.includes("_once_");
}

/** For each routine, the migration that defined it last. */
export function latestByRoutine(migrations: Migration[]): Map<string, Migration> {
  return new Map(
    migrations
      .filter((migration) => !definesNoRoutine(migration))
      .map((migration) => [migration.routine, migration]),
  );
}

/** For comparing: without comments and layout, which the mysql client and dump tools do not keep. */
export function essenceOf(sql: string): string {
  return sql.replace(/--.*/g, "").replace(/\s+/g, " ").trim();
}
