export type { Id } from "./arguments.js";
export type { Block, Cause, Fate, FindingKind, Possibility, Reason, Refusal } from "./catalogue.js";
export { type Database, type DatabaseOptions, type Transaction, transaction } from "./db/database.js";
export type { DialectName } from "./db/dialects/dialect.js";
export type { SurveyOptions } from "./db/survey.js";
export { AssetLinkError, ErrorCode } from "./errors.js";
export { type AuditOptions, type AuditResult, audit, type Finding } from "./inspect/audit.js";
export {
  type Dismissal,
  type Dismissals,
  type DismissOptions,
  type DismissResult,
  type DismissTarget,
  dismiss,
  dismissals,
} from "./inspect/dismiss.js";
export { type DryRunResult, dryRun } from "./inspect/dry-run.js";
export {
  type DagEvent,
  type DagEventOptions,
  type EventOptions,
  events,
  type RunEvent,
  type UnlinkedEvent,
  unlinkedEvents,
} from "./inspect/events.js";
export { type Explanation, explain, type Route } from "./inspect/explain.js";
export { type DagExplanation, explainDag, type ScheduledAsset } from "./inspect/explain-dag.js";
export {
  type RequeuedDag,
  type RequeueOptions,
  type RequeueResult,
  type RequeueTarget,
  requeue,
} from "./inspect/requeue.js";
export type { Selection } from "./inspect/selection.js";
export type { Time } from "./inspect/time-span.js";
export {
  type MigrateResult,
  migrate,
  type UninstallOptions,
  type UninstallResult,
  uninstall,
} from "./install/migrate.js";
export { installScript } from "./install/script.js";
export type { RoutineState } from "./install/state.js";
export { type AirflowRelease, type Status, status } from "./install/status.js";
export {
  type Cap,
  type CappedCounts,
  capOf,
  linkCapped,
  linkQueueCapped,
  queueGlance,
} from "./link/capped.js";
export type { Rule, RuleOptions, RunName } from "./link/choose-rule.js";
export { type EventsPage, eventsJson } from "./link/events-json.js";
export { type LinkOptions, type LinkResult, link } from "./link/link.js";
export { type FateCounts, fates, queueWaiting, stranded, type Waiting, waiting } from "./link/monitoring.js";
export {
  type LinkCounts,
  linkPartition,
  linkQueue,
  linkUnconsumed,
  linkWindow,
  type QueueRunAfter,
  queueRunAfter,
  recordRun,
  type SchedulerRule,
  type Tended,
  tend,
} from "./link/routines.js";
