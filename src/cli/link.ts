import type { Command } from "commander";
import { type DryRunResult, dryRun } from "../inspect/dry-run.js";
import { type LinkResult, link } from "../link/link.js";
import { GROUPS_OF, only } from "../options.js";
import { addCommand, databaseUrl, runName } from "./options.js";
import {
  boundFields,
  counted,
  describeRule,
  describeRun,
  fields,
  print,
  printNamingDatabase,
} from "./output.js";

function describeLink(result: LinkResult): string {
  if (result.linked < result.consumed) {
    return `Nothing to do: ${describeRun(result)} already has ${counted(result.consumed, "event")}.`;
  }
  return `Linked ${counted(result.linked, "event")} to ${describeRun(result)} by rule ${describeRule(result)}.`;
}

function describeDryRun(result: DryRunResult): string[] {
  return [
    `Would link ${counted(result.would_link, "event")} to ${describeRun(result)}. Nothing was written.`,
    ...fields({
      ...boundFields(result),
      "Rule selects": counted(result.selected, "event"),
      "Run has": counted(result.consumed, "event"),
    }),
  ];
}

export function addLinkCommand(program: Command): void {
  addCommand<{ dryRun?: boolean }>(program, "link", async (flags, command) => {
    const [run, url] = [runName(command, command.args[0]), databaseUrl(command)];
    const options = only(GROUPS_OF.link, flags);
    if (flags.dryRun) {
      const result = await dryRun(url, run, options);
      print(flags, result, describeDryRun(result));
    } else {
      const result = await link(url, run, options);
      printNamingDatabase(command, result, [describeLink(result)]);
    }
  });
}
