import { installScript } from "../../src/index.js";
import { pipeIntoClient } from "./client-programs.js";
import { engineOf } from "./connection.js";

/** Installs what version 0.1.0 does: the first five migrations, which are never edited. */
export async function installReleased(url: string) {
  const script = installScript(engineOf(url)).replace(/^-- 0006_.*/ms, "COMMIT;");
  const { status, stderr } = await pipeIntoClient(url, script);
  if (status !== 0) throw new Error(stderr);
}
