// npm run migrations: gives each routine whose SQL has changed a new migration, and deletes the one that it supersedes.
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIALECT_NAMES, type DialectName } from "../src/db/dialects/dialect.js";
import { render } from "../src/db/template.js";
import {
  essenceOf,
  latestByRoutine,
  migrationsDirectory,
  readMigrations,
  TABLES,
} from "../src/install/shipped.js";
import { migrationOf } from "./definitions.js";
import { routineSections } from "./routines.js";

const SUMS = new URL("../migrations/SHA256SUMS", import.meta.url);
// On MySQL a scheduler sees each migration as it ends. So a routine comes before its callers,
// and the plugin takes `tend` as the sign that the others are new enough.
const [FIRST, LAST] = [[TABLES, "asset_link_sweep", "asset_link_resume"], ["asset_link_tend"]];

const latest = (dialect: DialectName, routine: string) =>
  latestByRoutine(readMigrations(dialect)).get(routine);

/** A change in one dialect gets a number in all, so that a name means the same everywhere. */
function replace(routine: string, name: string, textOf: (dialect: DialectName) => string): void {
  const number = Number(readMigrations("postgres").at(-1)?.name.slice(0, 4)) + 1;
  const file = `${String(number).padStart(4, "0")}_${name.replace("asset_link_", "")}.sql`;
  const superseded = latest("postgres", routine);
  // One that made tables stays, since the migrations after it may need them.
  const isSpent = superseded && !superseded.sql.includes("CREATE TABLE");
  let sums = readFileSync(SUMS, "utf8");
  for (const dialect of DIALECT_NAMES) {
    const sql = textOf(dialect);
    writeFileSync(join(migrationsDirectory(dialect), file), sql, { flag: "wx" });
    sums += `${createHash("sha256").update(sql).digest("hex")}  ${dialect}/${file}\n`;
    if (isSpent) rmSync(join(migrationsDirectory(dialect), `${superseded.name}.sql`));
  }
  writeFileSync(SUMS, isSpent ? sums.replace(new RegExp(`.*/${superseded.name}.sql\n`, "g"), "") : sums);
  console.log(`Wrote ${file}`);
}

const routines = [TABLES, ...routineSections().keys()];
for (const routine of new Set([...FIRST, ...routines.filter((each) => !LAST.includes(each)), ...LAST])) {
  const isCurrent = (dialect: DialectName): boolean =>
    essenceOf(latest(dialect, routine)?.sql ?? "") === essenceOf(migrationOf(dialect, routine));
  if (!DIALECT_NAMES.every(isCurrent)) replace(routine, routine, (dialect) => migrationOf(dialect, routine));
}
for (const routine of latestByRoutine(readMigrations("postgres")).keys()) {
  const drop = (dialect: DialectName): string =>
    `${render(dialect, "install.once", { statements: render(dialect, "install.drop_routine", { routine }) })}\n`;
  if (!routines.includes(routine)) replace(routine, `once_drop_${routine}`, drop);
}
