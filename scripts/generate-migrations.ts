// npm run migrations: adds a migration for each routine whose SQL has changed. It never rewrites one.
// It also renders queries/ anew.
import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIALECT_NAMES, type DialectName } from "../src/db/dialects/dialect.js";
import { migrationsDirectory, readMigrations } from "../src/install/shipped.js";
import { freeze, isCurrent, lastFrozen, routineNames } from "./freeze.js";
import { queriesFile, renderQueries } from "./queries.js";

function addMigration(dialect: DialectName, name: string): void {
  const directory = migrationsDirectory(dialect);
  const file = `${String(readMigrations(dialect).length + 1).padStart(4, "0")}_${name}.sql`;
  const sql = freeze(dialect, name, lastFrozen(dialect, name) !== undefined);
  writeFileSync(join(directory, file), sql, { flag: "wx" });
  const hash = createHash("sha256").update(sql).digest("hex");
  appendFileSync(join(directory, "../SHA256SUMS"), `${hash}  ${dialect}/${file}\n`);
  console.log(`Wrote migrations/${dialect}/${file}`);
}

for (const dialect of DIALECT_NAMES) mkdirSync(migrationsDirectory(dialect), { recursive: true });
for (const name of routineNames("postgres")) {
  // A change in one dialect gets a number in all, so that a name means the same everywhere.
  if (DIALECT_NAMES.every((dialect) => isCurrent(dialect, name))) continue;
  for (const dialect of DIALECT_NAMES) addMigration(dialect, name);
}
for (const dialect of DIALECT_NAMES) writeFileSync(queriesFile(dialect), renderQueries(dialect));
