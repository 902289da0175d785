// An Airflow that has the wheel and no Node, as an image does.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { serverUrl } from "../../support/context.js";
import { projectRoot, run } from "../../support/programs.js";
import { deployEmpty } from "./deployment.js";
import { uv } from "./releases.js";

export const MANAGER = "airflow_asset_link.db_manager.AssetLinkDBManager";

export function installWheel(target: string) {
  const built = `${target}-wheel`;
  uv("build", "--wheel", "--no-create-gitignore", "--out-dir", built, join(projectRoot, "clients/airflow"));
  uv("pip", "install", "--target", target, join(built, readdirSync(built)[0]));
}

/** `airflow` runs a command to its end, whatever its exit status. */
export async function deployWheel(version: string) {
  const deployment = await deployEmpty(version, serverUrl, "dags/single.py");
  onTestFinished(deployment.remove);
  const { bin, env } = deployment.airflow;
  installWheel(deployment.pluginDirectory);
  Object.assign(env, {
    PATH: bin,
    PYTHONPATH: deployment.pluginDirectory,
    ...(version < "3.2" && { AIRFLOW__DATABASE__EXTERNAL_DB_MANAGERS: MANAGER }),
  });

  async function airflow(command: string, settings = {}) {
    const ended = await run(join(bin, "airflow"), command.split(" "), { env: { ...env, ...settings } });
    const log = ended.stdout + ended.stderr;
    return { status: ended.status, log, said: log.match(/airflow-asset-link (?!links).*/g) ?? [] };
  }
  return { deployment, airflow };
}
