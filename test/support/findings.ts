import { audit } from "./inspection.js";

/** Findings as "kind ids cause", in order of kind. A question mark means not certain; an empty run gives run ids. */
export async function summarise({ url }, options = {}) {
  const { findings } = await audit(url, options);
  const ids = (finding) => (finding.kind === "empty_run" ? finding.dag_run_ids : finding.event_ids);
  return findings
    .map((finding) =>
      `${finding.kind}${finding.certain ? "" : "?"} ${ids(finding)} ${finding.cause ?? ""}`.trim(),
    )
    .sort();
}
