import type { DatabaseOptions } from "../db/database.js";
import { DIALECT_NAMES, type DialectName } from "../db/dialects/dialect.js";
import { dialects } from "../db/dialects/index.js";
import { render } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { namesIn, refuseUnknown } from "../options.js";
import { definesNoRoutine, latestByRoutine, readMigrations, TABLES } from "./shipped.js";

/** The current routines and the whole ledger, for psql, mysql or sqlite3. */
export function installScript(dialect: DialectName, options: DatabaseOptions = {}): string {
  refuseUnknown(options, namesIn([]));
  const { schema } = options;
  if (!DIALECT_NAMES.includes(dialect)) {
    throw new AssetLinkError(ErrorCode.BadArgument, `the dialect must be one of ${DIALECT_NAMES.join(", ")}`);
  }
  // The mysql client reads USE to the end of its line.
  if (/[\p{Cc}\\]/u.test(schema ?? "")) {
    throw new AssetLinkError(ErrorCode.BadArgument, "the schema's name has a control character or backslash");
  }
  const migrations = readMigrations(dialect);
  const latest = [...latestByRoutine(migrations).values()];
  // Our tables come first, since the migrations that convert what was stored need them.
  const first = latest.filter(({ routine }) => routine === TABLES);
  const others = migrations.filter((each) => latest.includes(each) || definesNoRoutine(each));
  const current = [...new Set([...first, ...others])].map(({ name, sql }) => `-- ${name}\n\n${sql}`);
  const script = render(dialect, "install.script", {
    use_schema: schema ? dialects[dialect].useSchema(schema) : "",
    newest: String(migrations.at(-1)?.name),
    routines: current.join("\n"),
    records: migrations.map(({ name }) => `${render(dialect, "install.record", { name })};`).join("\n"),
  });
  return `${script}\n`;
}
