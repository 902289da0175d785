// Turns a routine's template into the text of a self-contained migration.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import type { DialectName } from "../src/db/dialects/dialect.js";
import { render, sectionsOf, splitOpeningComment } from "../src/db/template.js";
import { essenceOf, latestByRoutine, readMigrations } from "../src/install/shipped.js";

/** `tables` makes those that come with the routine, if any. */
type Frame = (tables: string, definition: string, routine: string, replaces: boolean) => string;

const asMigration: Record<DialectName, Frame> = {
  postgres: (tables, definition) =>
    render("postgres", "install.migration", { definition: tables + definition }),

  // A first definition drops nothing, since even DROP ... IF EXISTS would need ALTER ROUTINE.
  mysql: (tables, definition, routine, replaces) =>
    render("mysql", "install.migration", {
      definition:
        tables + (replaces ? render("mysql", "install.drop_first", { routine, definition }) : definition),
    }),

  // A step ends where a line ends in a semicolon. It starts with its verb, which is how Python's driver knows a write.
  sqlite(tables, definition, routine) {
    const [purpose, body] = splitOpeningComment(definition);
    const steps = `${body}\n`.split(";\n").slice(0, -1);
    const rows = steps.map((step, index) => {
      const [, statement] = splitOpeningComment(step.trim());
      return `('${routine}', ${index + 1},\n'${statement.replaceAll("'", "''")}')`;
    });
    return tables + render("sqlite", "install.migration", { routine, purpose, steps: rows.join(",\n\n") });
  },
};

/** Without the `asset_link_` prefix. A routine is a file with a section named `routine`. */
export function routineNames(dialect: DialectName): string[] {
  return readdirSync(new URL(`../sql/${dialect}`, import.meta.url))
    .map((file) => basename(file, ".sql"))
    .filter((name) => sectionsOf(dialect, name).has("routine"));
}

export function freeze(dialect: DialectName, name: string, replaces = false): string {
  const origin = `-- Made from sql/${dialect}/${name}.sql by "npm run migrations". Never edit it.`;
  const definition = render(dialect, `${name}.routine`);
  const tables = sectionsOf(dialect, name).has("tables") ? `${render(dialect, `${name}.tables`)}\n\n` : "";
  return `${origin}\n\n${asMigration[dialect](tables, definition, `asset_link_${name}`, replaces)}\n`;
}

export function lastFrozen(dialect: DialectName, name: string): string | undefined {
  return latestByRoutine(readMigrations(dialect)).get(`asset_link_${name}`)?.sql;
}

/** Whether the routine's last migration says what its template says, comments aside. */
export function isCurrent(dialect: DialectName, name: string): boolean {
  const frozen = essenceOf(lastFrozen(dialect, name) ?? "");
  return [false, true].some((replaces) => frozen === essenceOf(freeze(dialect, name, replaces)));
}
