// The commands that look into lost events, and the one that mends them.
import type { Command } from "commander";
import { addAuditCommand } from "./audit.js";
import { addEventsCommand } from "./events.js";
import { addExplainCommand } from "./explain.js";
import { addRequeueCommand } from "./requeue.js";

export function addInspectCommands(program: Command): void {
  for (const add of [addEventsCommand, addExplainCommand, addAuditCommand, addRequeueCommand]) add(program);
}
