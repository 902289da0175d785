import type { Command } from "commander";
import { firstFew, say } from "../../catalogue.js";
import {
  type Dismissal,
  type DismissOptions,
  type DismissResult,
  type DismissTarget,
  dismiss,
  dismissals,
} from "../../inspect/dismiss.js";
import { GROUPS_OF, only } from "../../options.js";
import { addCommand, databaseUrl, withPlugin } from "../options.js";
import { counted, print, printNamingDatabase } from "../output.js";

const events = (ids: number[]): string => `${counted(ids.length, "event")}: ${firstFew(ids)}`;

function describeDismissal({ dismissed_at, note, event_ids }: Dismissal): string {
  return `${dismissed_at}  ${events(event_ids)}${note ? ` (${note})` : ""}`;
}

function describeChange(result: DismissResult): string[] {
  const { dag_id, undo, dry_run, event_ids, still_delivered, in_failed_run = [] } = result;
  if (event_ids.length === 0) return [say("remarks", undo ? "nothing_to_undo" : "nothing_to_dismiss")];
  const [done, wouldDo] = undo ? ["took back", "would take back"] : ["dismissed", "would dismiss"];
  const remark = (name: string, ids: number[]): string[] =>
    ids.length > 0 ? [say("remarks", name, { dag_id, some: events(ids) })] : [];
  return [
    `${dag_id}: ${dry_run ? wouldDo : done} ${events(event_ids)}`,
    ...remark("still_delivered", still_delivered),
    ...remark("in_failed_run", in_failed_run),
  ];
}

export function addDismissCommand(program: Command): void {
  addCommand<DismissOptions>(program, "dismiss", async (flags, command) => {
    const { dagId, note, undo, dryRun } = flags;
    const { schema: _, ...selection } = only(["selection", "finding"], flags);
    if (dagId === undefined) return command.error(say("usage", "dismiss"));
    if ([...Object.values(selection), note, undo, dryRun].every((flag) => flag === undefined)) {
      const listed = await dismissals(databaseUrl(command), dagId, only(GROUPS_OF.dismissals, flags));
      const lines = listed.dismissals.map(describeDismissal);
      return print(flags, listed, lines.length > 0 ? lines : [say("remarks", "nothing_dismissed")]);
    }
    const result = await dismiss(
      databaseUrl(command),
      { dagId, ...selection } as DismissTarget,
      withPlugin(GROUPS_OF.dismiss, flags, command),
    );
    printNamingDatabase(command, result, describeChange(result));
  });
}
