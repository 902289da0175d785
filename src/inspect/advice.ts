// What to tell an operator. The queries in sql/inspect decide which sentence applies.

/** What each cause means, and what mends it for the events that follow. */
export const CAUSES = {
  reference_ignored:
    "The Dag is scheduled on Asset.ref, which starts a run but gives it no events. Schedule it on the Asset itself, or turn on the unconsumed rule.",
  alias_ignored:
    "Airflow 3.0 leaves out events that came through an alias. Install the plugin, or upgrade to Airflow 3.1.",
  partition_key:
    "An event with a partition key starts no Dag that is not partitioned. Emit it without a key, or give the Dag a PartitionedAssetTimetable.",
  no_partition_key:
    "A partitioned Dag never runs for an event with no partition key. Emit it again with a key.",
  unmapped_key:
    "No partition has these events: the Dag was paused, its mapper refused the key or changed, or the run was cleaned. If they were not processed, emit them again with a key that the mapper takes.",
  team: "Airflow's team filter may have kept the event from this Dag. To let another team's events in, name that team in the asset's access control.",
  major_upgrade:
    "This dates from Airflow 2, whose runs got an earlier run_after in the upgrade to 3.0. The first run afterwards can repeat their events.",
  upgrade:
    "The event is older than the upgrade to 3.4, which drops waiting events that their queue row did not cover.",
};

export type Cause = keyof typeof CAUSES;

const REQUEUE = '"asset-link requeue"';
const BY_NAME = `If they were not processed, name them to "asset-link requeue --event".`;
const DOUBT = "They may be from a pause, or of a run that was deleted or cleaned.";

/** By kind: what to do if the finding is certain, and if it is not. */
export const REMEDIES = {
  stranded: [`They wait for the Dag's next trigger. ${REQUEUE} brings it on.`, `${DOUBT} ${BY_NAME}`],
  skipped: [
    `No later window takes them. Under the unconsumed rule, ${REQUEUE} delivers those within the lookback; emit the others again.`,
    `They may be of a run that was deleted or cleaned. If they were not processed, emit them again, or under the unconsumed rule name them to "asset-link requeue --event".`,
  ],
  doubled: [
    "Check whether the later run repeated work. The unconsumed rule prevents this, and so does Airflow 3.4.",
  ],
  empty_run: [
    "Their tasks saw no triggering events. This goes away once the Dag's skipped events are delivered.",
    "Their events may have been cleaned. If the Dag has skipped events, this goes away once those are delivered.",
  ],
  oversized_run: [
    "Every task start loads all of these events. Have the producers emit fewer, or on Airflow 3.4 turn off the Dag's batch_asset_events.",
  ],
  split_partition: [
    "Each pending row waits for events that another holds. Emit its events again, or trigger the Dag by hand with this partition key.",
  ],
  stuck_partition: [
    "A later partition has run, and this one still lacks a key or an asset. Emit an event for each that is missing. If there can be none, as for the hour that a clock change skips, trigger the Dag by hand with this partition key.",
  ],
  dropped_by_upgrade: [
    `Airflow's migration will not queue them. Stop the schedulers and producers, and run ${REQUEUE} before it.`,
    `Airflow's migration will not queue them. ${DOUBT} ${BY_NAME}`,
  ],
  repeated_by_upgrade: [
    "With catchup, Airflow 3.4 delivers every event that no run has, and these may be of runs that were deleted or cleaned. Turn the Dag's catchup off before the upgrade.",
  ],
} satisfies Record<string, [certain: string, otherwise?: string]>;

export type FindingKind = keyof typeof REMEDIES;

/** For lost events whose cause is known, which takes the place of the usual guesses. */
function remedyGiven(cause: Cause, certain: boolean): string {
  // No queue row reaches a partitioned Dag.
  if (cause === "no_partition_key" || cause === "unmapped_key") return "";
  if (cause !== "reference_ignored" && cause !== "alias_ignored") return BY_NAME;
  // Under Airflow's own rule, one more trigger would only make one more empty run.
  const which = certain ? "those within the lookback" : "those within the lookback that you name";
  return `Once the unconsumed rule is on, ${REQUEUE} delivers ${which}.`;
}

export function adviceFor(
  { kind, certain, cause }: { kind: FindingKind; certain: boolean; cause: Cause | null },
  queueNamesEvents: boolean,
): string {
  const isLoss = kind === "stranded" || kind === "skipped";
  if (cause !== null && isLoss) return `${CAUSES[cause]} ${remedyGiven(cause, certain)}`.trim();
  // From 3.4 a queue row brings any event, however old.
  const [ifCertain, otherwise = ifCertain] = REMEDIES[isLoss && queueNamesEvents ? "stranded" : kind];
  const remedy = certain ? ifCertain : otherwise;
  return cause === null ? remedy : `${CAUSES[cause]} ${remedy}`;
}
