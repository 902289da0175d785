// What the Airflow provider runs besides the migrations. It has no renderer, so it gets them rendered.
import { DIALECT_NAMES, type DialectName } from "../src/db/dialects/dialect.js";
import { render, sectionsOf } from "../src/db/template.js";

export const INSTALLER_FILE = new URL("../migrations/installer.json", import.meta.url);

function statementsOf(dialect: DialectName): Record<string, string> {
  const preamble = ["lock", "enter_schema"].filter((name) => sectionsOf(dialect, "install").has(name));
  return {
    ...Object.fromEntries(preamble.map((name) => [name, render(dialect, `install.${name}`)])),
    columns: render(dialect, "catalog.columns"),
    routines: render(dialect, "catalog.routines"),
    applied: render(dialect, "inspect/lookups.ledger"),
    ledger: render(dialect, "install.ledger"),
    record: render(dialect, "install.record", { name: "{name}" }),
  };
}

export function installerStatements(): string {
  const byDialect = Object.fromEntries(DIALECT_NAMES.map((dialect) => [dialect, statementsOf(dialect)]));
  return `${JSON.stringify(byDialect, null, 2)}\n`;
}
