import { valuesOf } from "../arguments.js";
import { type Database, type DatabaseOptions, withSession } from "../db/database.js";
import type { Session, Values } from "../db/dialects/dialect.js";
import { Survey, typed } from "../db/survey.js";
import { render } from "../db/template.js";
import { AssetLinkError, ErrorCode } from "../errors.js";
import { GROUPS_OF } from "../options.js";
import { latestByRoutine, migrationsDirectory } from "./shipped.js";
import { type Installation, isDamaged, readInstallation } from "./state.js";

export interface MigrateResult {
  /** Migrations that this call ran. */
  applied: string[];
  /** Routines that were missing or changed, and have been made again. */
  restored: string[];
}

export interface UninstallOptions extends DatabaseOptions {
  /** Says what would go, and removes nothing. */
  dryRun?: boolean;
}

export interface UninstallResult {
  removed: string[];
  /** Where the record held anything: how many Dags' deliveries, and how many dismissals. */
  discarded?: { recorded_dags: number; dismissals: number };
}

function alone<Result>(
  database: Database,
  options: DatabaseOptions,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  return withSession(database, options, async (session) => {
    if (await session.inCallersTransaction()) {
      const message = "migrate and uninstall commit, so they cannot run inside your transaction";
      throw new AssetLinkError(ErrorCode.TransactionDoesNotFit, message);
    }
    return session.installer.exclusively(() => work(session));
  });
}

function refuseNewer({ unknown }: Installation): void {
  if (unknown.length === 0) return;
  const message = `a newer airflow-asset-link is installed here (${unknown.join(", ")}); use that version or a later one`;
  throw new AssetLinkError(ErrorCode.NewerVersionInstalled, message);
}

/** A first install needs only each routine's latest migration. The others convert what earlier versions stored. */
async function passOverUpgrades(session: Session, { shipped }: Installation): Promise<void> {
  const latest = [...latestByRoutine(shipped).values()];
  await session.query(render(session.dialect.name, "install.ledger"));
  for (const { name } of shipped.filter((migration) => !latest.includes(migration)))
    await session.query(render(session.dialect.name, "install.record", { name }));
}

/** Installs or upgrades the routines, and restores any that are missing or changed. */
export function migrate(database: Database, options: DatabaseOptions = {}): Promise<MigrateResult> {
  return alone(database, options, async (session) => {
    const { values } = await new Survey(session).learn("inspect/survey.tables");
    const installation = await readInstallation(session, values);
    refuseNewer(installation);
    const damaged = installation.routines.filter(isDamaged);
    for (const { migration } of damaged) await session.installer.restore(migration);
    if (installation.applied.length === 0) await passOverUpgrades(session, installation);
    if (installation.pending.length > 0)
      await session.installer.apply(installation.shipped, migrationsDirectory(session.dialect.name));
    return { applied: installation.pending, restored: damaged.map(({ migration }) => migration.routine) };
  });
}

/** Removes every object of ours. The links stay, since they are Airflow's rows. */
export async function uninstall(
  database: Database,
  options: UninstallOptions = {},
): Promise<UninstallResult> {
  const { dry_run } = valuesOf(GROUPS_OF.uninstall, options);
  return alone(database, { schema: options.schema }, async (session) => {
    // Airflow's tables may be gone already, so the answer's error is passed over.
    const [found = {}] = await session.query(new Survey(session).sqlOf("inspect/survey.tables"));
    const survey = new Survey(session, typed(found) as Values);
    const installation = await readInstallation(session, survey.values);
    refuseNewer(installation);
    const tables = (await survey.ask<{ name: string }>("inspect/status.our_tables")).map(({ name }) => name);
    const [discarded] = await survey.ask<Required<UninstallResult>["discarded"]>("inspect/status.record");
    const removed = [...installation.present, ...tables];
    if (!dry_run) await session.installer.remove(installation.present, tables);
    return discarded?.recorded_dags || discarded?.dismissals ? { removed, discarded } : { removed };
  });
}
