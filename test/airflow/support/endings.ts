// The other end of drivers/endings.py.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Deployment, here } from "./deployment.js";

/** Resolves to each case with its cost and outcome. */
export async function runEndings(deployment: Deployment, cases: object[]) {
  const results = join(deployment.airflow.home, "endings.json");
  const args = [here("drivers/endings.py"), results, JSON.stringify(cases)];
  const { child, log } = deployment.start("python", args, { plugin: true });
  const [status] = await once(child, "exit");
  if (status !== 0) throw new Error(log().slice(-8000));
  return JSON.parse(readFileSync(results, "utf8"));
}
