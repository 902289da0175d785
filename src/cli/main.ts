#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { say } from "../catalogue.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { addDemoCommand } from "./demo.js";
import { addAuditCommand } from "./inspect/audit.js";
import { addDismissCommand } from "./inspect/dismiss.js";
import { addEventsCommand } from "./inspect/events.js";
import { addExplainCommand } from "./inspect/explain.js";
import { addRequeueCommand } from "./inspect/requeue.js";
import { addInstallCommands } from "./install.js";
import { cancelQueriesOnSignals, wasInterrupted } from "./interrupt.js";
import { addLinkCommand } from "./link.js";
import { EXIT, printable } from "./output.js";

function fail(message: string, code: string | null, status: number, done?: string[]): void {
  if (wasInterrupted()) return;
  // A URL typed in the wrong place comes back in the complaint about it.
  const safe = message.trim().replace(/:\/\/.*@/s, "://***@");
  console.error(`asset-link: ${printable(safe.replaceAll("\n", " "))}`);
  if (/ (--json|-o ?json|--output[ =]json)( |$)/.test(process.argv.join(" ")))
    console.log(JSON.stringify({ error: { code, message: safe, done } }));
  process.exitCode = status;
}

const { version }: { version: string } = JSON.parse(
  readFileSync(new URL("../../package.json", import.meta.url), "utf8"),
);
const program = new Command("asset-link")
  .description("Links asset events to Apache Airflow Dag runs inside the database.")
  .version(version)
  .addHelpText("after", `\n${say("remarks", "exit_status")}`)
  .configureOutput({ outputError: (message) => fail(message.replace(/^error: /, ""), null, EXIT.usage) })
  .exitOverride();
for (const add of [
  addDemoCommand,
  addInstallCommands,
  addLinkCommand,
  addEventsCommand,
  addExplainCommand,
  addAuditCommand,
  addRequeueCommand,
  addDismissCommand,
])
  add(program);

// The reader of a pipe or a socket has seen enough, as `head` does.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE" && error.code !== "ECONNRESET") throw error;
  process.exit();
});

cancelQueriesOnSignals();

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.fine : EXIT.usage;
  else {
    const code = error instanceof AssetLinkError ? error.code : null;
    const { message, done } = error as AssetLinkError;
    fail(message, code, code === ErrorCode.BadArgument ? EXIT.usage : EXIT.failed, done);
  }
}
