export type { AirflowRelease } from "./airflow-schema.js";
export type { Id } from "./arguments.js";
export { type AuditOptions, type AuditResult, audit } from "./audit.js";
export { type Database, type DatabaseOptions, type Transaction, transaction } from "./database.js";
export type { DialectName } from "./dialects/dialect.js";
export { AssetLinkError, ErrorCode } from "./errors.js";
export { events, type RunEvent } from "./events.js";
export { type Explanation, explain, type Reason, type Route } from "./explain.js";
export type { Finding, FindingKind } from "./findings.js";
export { type MigrateResult, migrate, type UninstallResult, uninstall } from "./install.js";
export type { RoutineState } from "./installation.js";
export { type DryRunResult, dryRun, type LinkResult, link } from "./link.js";
export type { RuleOptions } from "./plan.js";
export {
  type LinkCounts,
  linkPartition,
  linkQueue,
  linkUnconsumed,
  linkWindow,
  type QueueRunAfter,
  queueRunAfter,
  type Rule,
} from "./routines.js";
export type { RunName } from "./run.js";
export { installScript } from "./script.js";
export { type Status, status } from "./status.js";
