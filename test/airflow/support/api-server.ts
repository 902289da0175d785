// A real `airflow api-server` on loopback, and the requests that workers and users send it.
import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../support/servers.js";
import type { Deployment } from "./deployment.js";
import { packageOf } from "./releases.js";

const SECRET = randomBytes(64).toString("hex");

function sign(claims: object) {
  const signed = [{ alg: "HS512", kid: "not-used" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${createHmac("sha512", SECRET).update(signed).digest("base64url")}`;
}

function workersToken(taskId: string, scope: string) {
  const now = Math.floor(Date.now() / 1000);
  return sign({
    sub: taskId,
    aud: "urn:airflow.apache.org:task",
    scope,
    iat: now,
    nbf: now,
    exp: now + 3600,
  });
}

/** The same user's token of long ago. */
export function expired(token: string) {
  return sign({
    ...JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString()),
    iat: 1,
    nbf: 1,
    exp: 2,
  });
}

/** The versions of the Execution API that the release serves, newest first. */
export function workerVersions({ version }: Deployment) {
  const file = join(packageOf(version), "api_fastapi/execution_api/versions/__init__.py");
  return readFileSync(file, "utf8").match(/(?<=Version\(\s*")[\d-]+/g);
}

/** Also points the deployment's later processes at this server. */
export async function startApiServer(
  deployment: Deployment,
  { apps = "all", workers = 1, prefix = "", ...settings } = {},
) {
  const { db } = deployment;
  const port = await freePort();
  const url = `http://127.0.0.1:${port}${prefix}`;
  Object.assign(deployment.airflow.env, {
    AIRFLOW__API__BASE_URL: url,
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: `${url}/execution/`,
    AIRFLOW__API_AUTH__JWT_SECRET: SECRET,
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: "True",
  });
  const flags = ["--host", "127.0.0.1", "--port", `${port}`, "--workers", `${workers}`, "--apps", apps];
  const server = deployment.start("airflow", ["api-server", ...flags], settings);
  await server.until("the API server's first answer", () =>
    fetch(`${url}/execution/health`).catch(() => false),
  );

  /** Puts the run's first task in `state`, and returns a function that asks to start it, as its worker would. */
  function prepareStart(run: number, { state = "queued", headers = {} } = {}) {
    const worker = { hostname: "worker", unixname: "airflow", pid: 1, start_date: "2026-01-01T00:00:00Z" };
    return prepareRequest(run, state, "run", { state: "running", ...worker }, headers);
  }

  async function prepareRequest(run: number, state: string, route: string, body: object, headers = {}) {
    const stored = await db.value(
      `SELECT task.id FROM task_instance AS task JOIN dag_run AS run USING (dag_id, run_id)
       WHERE run.id = ? ORDER BY task.task_id`,
      [run],
    );
    return prepareRequestOf(stored, state, route, body, headers);
  }

  /** The same for any task, given by its `task_instance.id`. */
  async function prepareRequestOf(stored: string, state: string, route: string, body: object, headers = {}) {
    await db.query("UPDATE task_instance SET state = ?, pid = NULL WHERE id = ?", [state, stored]);
    const id = stored.replace(/^(\w{8})(\w{4})(\w{4})(\w{4})/, "$1-$2-$3-$4-");
    return () =>
      fetch(`${url}/execution/task-instances/${id}/${route}`, {
        method: "PATCH",
        headers: {
          authorization: `Bearer ${workersToken(id, route === "run" ? "workload" : "execution")}`,
          "content-type": "application/json",
          // The server drops a connection on which it has answered 500.
          connection: "close",
          "airflow-api-version": workerVersions(deployment)[0],
          ...headers,
        },
        body: JSON.stringify(body),
      });
  }

  /** What a task's `inlet_events` asks, such as `by-asset?name=orders&uri=`. */
  function inletEvents(query: string, version = workerVersions(deployment)[0]) {
    const authorization = `Bearer ${workersToken(randomUUID(), "execution")}`;
    const headers = { authorization, connection: "close", "airflow-api-version": version };
    return fetch(`${url}/execution/asset-events/${query}`, { headers });
  }

  /** A request to the REST API, as an administrator. With a body it is a POST, unless `method` is given. */
  async function rest(path: string, body?: object, method = body ? "POST" : "GET") {
    const { access_token } = await (await fetch(`${url}/auth/token`)).json();
    return fetch(`${url}/api/v2/${path}`, {
      headers: { authorization: `Bearer ${access_token}`, "content-type": "application/json" },
      method,
      ...(body && { body: JSON.stringify(body) }),
    });
  }

  /** Starts a run with no scheduler, and returns its `dag_run.id`. */
  async function trigger(dagId: string, runId: string, conf = {}) {
    const answer = await rest(`dags/${dagId}/dagRuns`, { dag_run_id: runId, logical_date: null, conf });
    if (!answer.ok) throw new Error(await answer.text());
    const find = () => db.value("SELECT id FROM dag_run WHERE dag_id = ? AND run_id = ?", [dagId, runId]);
    await server.until("the run's commit", find);
    const id = await find();
    await db.query("UPDATE dag_run SET state = 'running', start_date = run_after WHERE id = ?", [id]);
    return id;
  }

  return { ...server, url, prepareStart, prepareRequest, prepareRequestOf, inletEvents, rest, trigger };
}

export type ApiServer = Awaited<ReturnType<typeof startApiServer>>;
