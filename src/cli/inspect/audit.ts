import type { Command } from "commander";
import { type AuditOptions, audit, DEFAULT_OVERSIZED } from "../../inspect/audit.js";
import type { Finding, FindingKind } from "../../inspect/findings.js";
import { timeSpan } from "../../inspect/time-span.js";
import { type DatabaseFlags, databaseUrl, listOf, wholeNumber, withDatabase } from "../options.js";
import { counted, EXIT, fields, print } from "../output.js";
import { surveyOptions, withSchedulersRule, withTimeout } from "./schedulers.js";

type AuditFlags = DatabaseFlags & AuditOptions & { dag?: string; kind?: FindingKind[] };

function describeFinding(finding: Finding): string[] {
  const noun = { empty_run: "run", split_partition: "pending row" }[finding.kind as string] ?? "event";
  const details = fields({
    From: finding.earliest,
    To: finding.latest,
    Cause: finding.cause,
    Partition: finding.partition_key,
    "First events": finding.event_ids.join(", "),
    "First runs": finding.dag_run_ids.join(", "),
    "What to do": finding.advice,
  });
  const heading = `${finding.dag_id}: ${finding.kind}, ${counted(finding.count, noun)} (${finding.certain ? "certain" : "not certain"})`;
  return [heading, ...details.map((line) => `  ${line}`), ""];
}

export function addAuditCommand(program: Command): void {
  withTimeout(withSchedulersRule(withDatabase(program.command("audit"))))
    .description("find lost and doubled events")
    .option("--dag <dag_id>", "only this Dag")
    .option("--since <time>", "only from this time on, UTC unless it has a zone; or an age such as 24h")
    .option("--until <time>", "only up to this time; a date includes its whole day")
    .option("--certain", "only findings that no ordinary operation could explain")
    .option("--kind <kinds>", "only these kinds, separated by commas", listOf(String))
    .option("--before-upgrade", "report instead what the upgrade to Airflow 3.4 would drop or repeat")
    .option("--oversized <events>", "report runs with more events than this", wholeNumber, DEFAULT_OVERSIZED)
    .action(async (flags: AuditFlags, command: Command) => {
      // A mistyped time is refused before the database is looked for.
      timeSpan(flags.since, flags.until);
      const url = databaseUrl(command);
      const result = await audit(url, {
        ...flags,
        ...surveyOptions(command),
        dagId: flags.dag,
        kinds: flags.kind,
      });
      const { findings } = result;
      const certain = findings.filter((finding) => finding.certain).length;
      const total =
        findings.length > 0 ? `${counted(findings.length, "finding")}, ${certain} certain.` : "No findings.";
      print(flags, result, [...findings.flatMap(describeFinding), total]);
      if (findings.length > 0) process.exitCode = EXIT.found;
    });
}
