import type { Command } from "commander";
import { valuesOf } from "../../arguments.js";
import { catalogue, say } from "../../catalogue.js";
import { type AuditOptions, audit, type Finding } from "../../inspect/audit.js";
import { GROUPS_OF, only } from "../../options.js";
import { addCommand, databaseUrl, withPlugin } from "../options.js";
import { counted, EXIT, fields, print } from "../output.js";

function describeFinding(finding: Finding): string[] {
  const noun = catalogue.kinds[finding.kind]?.counts ?? "";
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
  addCommand<AuditOptions>(program, "audit", async (flags, command) => {
    // A mistyped time is refused before the database is looked for.
    valuesOf(["audit"], only(["audit"], flags));
    const result = await audit(databaseUrl(command), withPlugin(GROUPS_OF.audit, flags, command));
    const { findings } = result;
    const certain = findings.filter((finding) => finding.certain).length;
    const total =
      findings.length > 0 ? `${counted(findings.length, "finding")}, ${certain} certain.` : "No findings.";
    const cutoff = result.safe_cutoff ? [say("remarks", "safe_cutoff", result)] : [];
    print(flags, result, [...findings.flatMap(describeFinding), total, ...cutoff]);
    if (findings.length > 0) process.exitCode = EXIT.found;
  });
}
