import { readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { engine, serverUrl } from "./context.js";
import { executeOn, uniqueName } from "./database.js";
import type { Airflow } from "./fixture.js";

export const PASSWORD = "p@ss:/w#rd?%é";
/** For the cases that the Airflow command takes too, since PyMySQL would send the other as Latin-1. */
export const PLAIN_PASSWORD = "plain";

/** An account with no rights. Make it before the database, so that it is dropped after. */
export async function createAccount(password = PASSWORD) {
  const name = uniqueName();
  await executeOn(
    serverUrl,
    `CREATE USER ${name} ${engine === "mysql" ? "IDENTIFIED BY" : "PASSWORD"} '${password}'`,
  );
  onTestFinished(() => executeOn(serverUrl, `DROP USER IF EXISTS ${name}`));
  return {
    name,
    urlFor: (airflow: { url: string }) =>
      Object.assign(new URL(airflow.url), { username: name, password: encodeURIComponent(password) }).href,

    /** Runs a block of docs/reference/grants.md, so that the manual is what is tested. */
    async grant(
      airflow: Pick<Airflow, "db" | "name">,
      purpose: "install" | "call" | "read" | "requeue" | "dismiss",
    ) {
      // Before PostgreSQL 15, everyone may create there.
      if (engine === "postgres") await airflow.db.query("REVOKE CREATE ON SCHEMA public FROM PUBLIC");
      const manual = readFileSync(new URL("../../docs/reference/grants.md", import.meta.url), "utf8");
      const [, block] = new RegExp(`^-- ${engine}: ${purpose}\\n([^\`]*)`, "m").exec(manual);
      for (const line of block.trim().split("\n")) {
        await airflow.db.query(
          line.replace(/TO \w+;.*/, `TO ${name}`).replace("airflow.*", `${airflow.name}.*`),
        );
      }
    },
  };
}
