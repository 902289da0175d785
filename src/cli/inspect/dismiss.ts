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

type DismissFlags = DismissOptions & { eventIds?: number[]; until?: string };

const events = (ids: number[]): string => `${counted(ids.length, "event")}: ${firstFew(ids)}`;

function describeDismissal({ dismissed_at, note, event_ids }: Dismissal): string {
  return `${dismissed_at}  ${events(event_ids)}${note ? ` (${note})` : ""}`;
}

function describeChange({ dag_id, undo, event_ids, still_delivered }: DismissResult): string[] {
  if (event_ids.length === 0) return [say("remarks", undo ? "nothing_to_undo" : "nothing_to_dismiss")];
  return [
    `${dag_id}: ${undo ? "took back" : "dismissed"} ${events(event_ids)}`,
    ...(still_delivered.length > 0
      ? [say("remarks", "still_delivered", { events: events(still_delivered) })]
      : []),
  ];
}

export function addDismissCommand(program: Command): void {
  addCommand<DismissFlags>(program, "dismiss", async (flags, command) => {
    const { dagId, eventIds, until, note, undo } = flags;
    if (dagId === undefined) return command.error(say("usage", "dismiss"));
    if ((eventIds ?? until ?? note ?? undo) === undefined) {
      const listed = await dismissals(databaseUrl(command), dagId, only(GROUPS_OF.dismissals, flags));
      const lines = listed.dismissals.map(describeDismissal);
      return print(flags, listed, lines.length > 0 ? lines : [say("remarks", "nothing_dismissed")]);
    }
    const result = await dismiss(
      databaseUrl(command),
      { dagId, eventIds, until } as DismissTarget,
      withPlugin(GROUPS_OF.dismiss, flags, command),
    );
    printNamingDatabase(command, result, describeChange(result));
  });
}
