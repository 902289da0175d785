// Turns a routine's template into the text of a self-contained migration.
import { readdirSync } from "node:fs";
import type { DialectName } from "../src/dialects/dialect.js";
import { isSameSql, latestByRoutine, readMigrations } from "../src/migrations.js";
import { render, withoutOpeningComment } from "../src/template.js";

type Wrap = (sql: string, routine: string, replaces: boolean) => string;

const asDefinition: Record<DialectName, Wrap> = {
  postgres: (sql) => sql,

  // A first definition drops nothing, since even DROP ... IF EXISTS would need ALTER ROUTINE.
  mysql: (sql, routine, replaces) =>
    `${replaces ? `DROP PROCEDURE IF EXISTS ${routine}$$\n` : ""}${sql.slice(0, -";".length)}$$`,

  // A step starts with its verb, which is how Python's driver knows a write.
  sqlite(sql, routine) {
    const body = withoutOpeningComment(sql);
    const steps = body
      .split(/;$/m)
      .slice(0, -1)
      .map((step) => withoutOpeningComment(step.trim()));
    const rows = steps.map((step, index) => `('${routine}', ${index + 1},\n'${step.replaceAll("'", "''")}')`);
    const purpose = sql.slice(0, -body.length);
    return `${purpose}INSERT INTO asset_link_statement (routine, step, sql) VALUES\n${rows.join(",\n\n")};`;
  },
};

/** Without the `asset_link_` prefix. */
export function routineNames(dialect: DialectName): string[] {
  return readdirSync(new URL(`../sql/${dialect}/routines`, import.meta.url)).map((file) =>
    file.replace(".sql", ""),
  );
}

export function freeze(dialect: DialectName, name: string, replaces = false): string {
  const routine = `asset_link_${name}`;
  const definition = asDefinition[dialect](render(dialect, `routines/${name}`), routine, replaces);
  const origin = `-- Made from sql/${dialect}/routines/${name}.sql by "npm run migrations". Never edit it.`;
  return `${origin}\n\n${render(dialect, "install/migration", { routine, definition })}\n`;
}

export function lastFrozen(dialect: DialectName, name: string): string | undefined {
  return latestByRoutine(readMigrations(dialect)).get(`asset_link_${name}`)?.sql;
}

/** Whether the routine's last migration says what its template says, comments aside. */
export function isCurrent(dialect: DialectName, name: string): boolean {
  const frozen = lastFrozen(dialect, name) ?? "";
  return [false, true].some((replaces) => isSameSql(frozen, freeze(dialect, name, replaces)));
}
