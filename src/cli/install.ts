import { type Command, Option } from "commander";
import { optionsIn, say } from "../catalogue.js";
import { DIALECT_NAMES, type DialectName } from "../db/dialects/dialect.js";
import { migrate, type UninstallOptions, uninstall } from "../install/migrate.js";
import { installScript } from "../install/script.js";
import { isDamaged } from "../install/state.js";
import { type Status, status } from "../install/status.js";
import { GROUPS_OF, only } from "../options.js";
import { addCommand, addOption, databaseName, databaseUrl, type Flags } from "./options.js";
import { counted, EXIT, fields, print, printNamingDatabase } from "./output.js";

function verdict({ ok, migrations, routines }: Status): string {
  if (ok) return "ready";
  if (migrations.unknown.length > 0) return "newer";
  return routines.some(isDamaged) || migrations.pending.length > 0 ? "migrate" : "cannot_call";
}

function describeStatus(found: Status, database: string): string[] {
  const { airflow, migrations } = found;
  return [
    ...fields({
      Airflow: `${airflow.release} on ${found.dialect}, in schema ${found.schema}`,
      Database: database,
      "Rules that fit": found.rules.join(", "),
      Events: found.protection.explanation,
      Applied: counted(migrations.applied.length, "migration"),
      Pending: migrations.pending.join(", "),
      Unknown: migrations.unknown.join(", "),
      "Missing rights": found.missing_rights.join(", "),
      Warning: found.warnings.join("; "),
    }),
    ...found.routines.flatMap(({ name, state }) => fields({ Routine: `${name.padEnd(28)}${state}` })),
    say("remarks", verdict(found)),
  ];
}

export function addInstallCommands(program: Command): void {
  addCommand(program, "migrate", async (flags, command) => {
    const result = await migrate(databaseUrl(command), only([], flags));
    const done = [
      ...result.restored.map((name) => `Restored ${name}`),
      ...result.applied.map((name) => `Applied ${name}`),
    ];
    printNamingDatabase(command, result, [...done, "Up to date."]);
  });

  addCommand<UninstallOptions>(program, "uninstall", async (flags, command) => {
    const result = await uninstall(databaseUrl(command), only(GROUPS_OF.uninstall, flags));
    const [removed, discarded] = flags.dryRun ? ["Would remove", "Would discard"] : ["Removed", "Discarded"];
    const done = result.removed.map((name) => `${removed} ${name}`);
    if (result.discarded) {
      const { recorded_dags, dismissals } = result.discarded;
      done.push(
        `${discarded} the record of deliveries to ${counted(recorded_dags, "Dag")}, and ${counted(dismissals, "dismissal")}.`,
      );
    }
    printNamingDatabase(command, result, done.length > 0 ? done : ["Nothing is installed here."]);
  });

  addCommand(program, "status", async (flags, command) => {
    const found = await status(databaseUrl(command), only([], flags));
    const database = databaseName(command);
    print(flags, { ...found, database }, describeStatus(found, database));
    if (!found.ok) process.exitCode = EXIT.found;
  });

  const dialect = new Option("--dialect <name>", "the engine").choices([...DIALECT_NAMES, "postgresql"]);
  const script = program.command("sql").addOption(dialect.makeOptionMandatory());
  for (const [name, spec] of optionsIn(["database"])) if (name !== "url") addOption(script, name, spec);
  script
    .description("print the install script for psql, mysql or sqlite3; needs no database")
    .action((flags: Flags & { dialect: DialectName | "postgresql" }) => {
      const name = flags.dialect === "postgresql" ? "postgres" : flags.dialect;
      const sql = installScript(name, only([], flags));
      print(flags, { dialect: name, sql }, sql.trimEnd().split("\n"));
    });
}
