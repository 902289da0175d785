import type { Command } from "commander";
import type { Bounds } from "../inspect/dry-run.js";
import type { Plan } from "../link/choose-rule.js";
import { databaseName, type Flags } from "./options.js";

export const EXIT = { fine: 0, failed: 1, usage: 2, found: 3 };

/** Names come from the database, and must not drive the terminal or break a line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function print(flags: Flags, result: unknown, lines: string[]): void {
  console.log(flags.json ? JSON.stringify(result, null, 2) : lines.map(printable).join("\n"));
}

/** For a command that wrote. The JSON is the API's result, so then the name goes to standard error. */
export function printNamingDatabase(command: Command, result: unknown, lines: string[]): void {
  const flags = command.opts<Flags>();
  const named = `Database: ${databaseName(command)}`;
  print(flags, result, [...lines, named]);
  if (flags.json) console.error(printable(named));
}

/** Labelled lines, leaving out those with nothing to say. */
export function fields(values: Record<string, string | number | null>): string[] {
  const filled = Object.entries(values).filter(([, value]) => value !== null && value !== "");
  return filled.map(([label, value]) => `${`${label}:`.padEnd(16)}${value}`);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function describeRun(plan: Plan): string {
  return `run ${plan.dag_run_id} (${plan.dag_id}, ${plan.run_id})`;
}

export function describeRule(plan: Plan): string {
  const args = Object.entries(plan.arguments).map(([name, value]) => `${name} ${value}`);
  return `${plan.rule} (${args.join(", ")})`;
}

export function boundFields(result: Plan & Bounds): Record<string, string> {
  return {
    Rule: describeRule(result),
    "Later than": result.later_than ?? "no bound",
    "No later than": result.no_later_than ?? "no bound",
  };
}
