import { type Command, Option } from "commander";
import { DIALECT_NAMES, type DialectName } from "../db/dialects/dialect.js";
import { migrate, uninstall } from "../install/migrate.js";
import { installScript } from "../install/script.js";
import { isDamaged } from "../install/state.js";
import { type Status, status } from "../install/status.js";
import { type DatabaseFlags, databaseName, databaseUrl, withDatabase, withSchema } from "./options.js";
import { counted, EXIT, fields, print, printNamingDatabase } from "./output.js";

function verdict({ ok, migrations, routines }: Status): string {
  if (ok) return "Installed and ready.";
  if (migrations.unknown.length > 0) return "A newer airflow-asset-link is installed here; use that version.";
  const damaged = routines.some(isDamaged);
  if (damaged || migrations.pending.length > 0) return 'Run "asset-link migrate".';
  return "Installed, but this account cannot call it; ask for the grants in docs/install.md.";
}

function describeStatus(found: Status, database: string): string[] {
  const { airflow, migrations } = found;
  return [
    ...fields({
      Airflow: `${airflow.release} on ${found.dialect}, in schema ${found.schema}`,
      Database: database,
      "Rules that fit": found.rules.join(", "),
      Applied: counted(migrations.applied.length, "migration"),
      Pending: migrations.pending.join(", "),
      Unknown: migrations.unknown.join(", "),
      "Missing rights": found.missing_rights.join(", "),
      Warning: found.warnings.join("; "),
    }),
    ...found.routines.flatMap(({ name, state }) => fields({ Routine: `${name.padEnd(28)}${state}` })),
    verdict(found),
  ];
}

export function addInstallCommands(program: Command): void {
  withDatabase(program.command("migrate"))
    .description("install or upgrade the routines, and restore missing or changed ones")
    .action(async (flags: DatabaseFlags, command: Command) => {
      const result = await migrate(databaseUrl(command), flags);
      const done = [
        ...result.restored.map((name) => `Restored ${name}`),
        ...result.applied.map((name) => `Applied ${name}`),
      ];
      printNamingDatabase(command, result, [...done, "Up to date."]);
    });

  withDatabase(program.command("uninstall"))
    .description("remove every object of ours; links stay")
    .action(async (flags: DatabaseFlags, command: Command) => {
      const result = await uninstall(databaseUrl(command), flags);
      const done = result.removed.map((name) => `Removed ${name}`);
      printNamingDatabase(command, result, done.length > 0 ? done : ["Nothing is installed here."]);
    });

  withDatabase(program.command("status"))
    .description("show the Airflow schema, what is installed, and what is wrong")
    .action(async (flags: DatabaseFlags, command: Command) => {
      const found = await status(databaseUrl(command), flags);
      const database = databaseName(command);
      print(flags, { ...found, database }, describeStatus(found, database));
      if (!found.ok) process.exitCode = EXIT.found;
    });

  const dialect = new Option("--dialect <name>", "the engine").choices([...DIALECT_NAMES, "postgresql"]);
  withSchema(program.command("sql").addOption(dialect.makeOptionMandatory()))
    .description("print the install script for psql, mysql or sqlite3; needs no database")
    .action((flags: DatabaseFlags & { dialect: DialectName | "postgresql" }) => {
      const name = flags.dialect === "postgresql" ? "postgres" : flags.dialect;
      const sql = installScript(name, flags);
      print(flags, { dialect: name, sql }, sql.trimEnd().split("\n"));
    });
}
