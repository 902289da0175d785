import { render } from "../template.js";
import type { Migration, Session } from "./dialect.js";

/** umzug has no lock and no transaction, so the caller holds what the engine offers. */
export async function applyWithUmzug(
  session: Session,
  migrations: Migration[],
  run: (migration: Migration) => Promise<void>,
): Promise<void> {
  const { MigrationError, Umzug } = await import("umzug");
  const query = (path: string, values = {}): Promise<{ name: string }[]> =>
    session.query(render(session.dialect.name, path, values));
  const umzug = new Umzug({
    migrations: migrations.map((migration) => ({ name: migration.name, up: () => run(migration) })),
    storage: {
      executed: async () => (await query("inspect/status.ledger")).map((row) => row.name),
      logMigration: async ({ name }) => {
        await query("install.record", { name });
      },
      unlogMigration: () => Promise.reject(new Error("Migrations only go forward")),
    },
    logger: undefined,
  });
  await query("install.ledger");
  try {
    await umzug.up();
  } catch (error) {
    throw error instanceof MigrationError ? error.cause : error;
  }
}
