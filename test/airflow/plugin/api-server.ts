import { randomBytes } from "node:crypto";
import { freePort } from "../../support/servers.js";
import type { Deployment } from "../deployment.js";

/** Starts the API that tasks talk to, on loopback, and points the deployment's later processes at it. */
export async function startApiServer(deployment: Deployment) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  Object.assign(deployment.airflow.env, {
    AIRFLOW__API__BASE_URL: url,
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: `${url}/execution/`,
    AIRFLOW__API_AUTH__JWT_SECRET: randomBytes(64).toString("hex"),
  });
  const where = ["--host", "127.0.0.1", "--port", `${port}`];
  const server = deployment.start("airflow", [
    "api-server",
    ...where,
    "--workers",
    "1",
    "--apps",
    "execution",
  ]);
  await server.until("the API server's first answer", () =>
    fetch(`${url}/execution/health`).catch(() => false),
  );
  return server;
}
