// An API server with users, and their requests to the tab and the HTTP API.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startApiServer } from "./api-server.js";
import type { Deployment } from "./deployment.js";
import { installProvider } from "./releases.js";

// Each role has the rights of the one after it. A user may trigger a Dag, and an op also delete its queued events.
const USERS = "admin:admin,op:op,user:user,viewer:viewer,narrow:op,remote:viewer";

/** The settings for each auth manager. drivers/narrow_auth.py and fab_users.py say who may do what. */
export const AUTH_MANAGERS = {
  async simple(deployment: Deployment, users = USERS) {
    const passwords = join(deployment.airflow.home, "passwords.json");
    const names = users.split(",").map((user) => user.split(":")[0]);
    writeFileSync(passwords, JSON.stringify(Object.fromEntries(names.map((name) => [name, "secret"]))));
    deployment.copyInto("config", "drivers/narrow_auth.py");
    return {
      AIRFLOW__CORE__AUTH_MANAGER: "narrow_auth.NarrowAuthManager",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: users,
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: passwords,
    };
  },
  async FAB(deployment: Deployment) {
    const { airflow, version } = deployment;
    Object.assign(airflow.env, {
      PYTHONPATH: installProvider(version, "fab"),
      AIRFLOW__CORE__AUTH_MANAGER: "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
    });
    await airflow.cli(["fab-db", "migrate"]);
    await deployment.drive("drivers/fab_users.py");
    return { AIRFLOW__FAB__AUTH_RATE_LIMITED: "False" };
  },
};

export async function serveUsers(deployment: Deployment, env: object, prefix = "") {
  // Airflow 3.2 heeds this option under any auth manager.
  const all = { ...env, AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: "False" };
  const server = await startApiServer(deployment, { plugin: true, env: all, prefix });

  /** With no token, a stranger. */
  function withToken(token?: string) {
    async function ask(path: string, body?: object | string, headers = {}) {
      const answer = await fetch(`${server.url}/asset-link/${path}`, {
        headers: {
          ...(token && { authorization: `Bearer ${token}` }),
          "content-type": "application/json",
          ...headers,
        },
        ...(body && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) }),
      });
      const text = await answer.text();
      const isJson = answer.headers.get("content-type")?.includes("json");
      return { status: answer.status, text, json: isJson ? JSON.parse(text) : undefined };
    }
    const api = (path: string, body?: object | string, headers = {}) =>
      ask(`api/dags/${path}`, body, headers);
    return {
      token,
      ask,
      api,
      tab: (path: string) => ask(`dags/${path}`),
      /** The ids on one page of a Dag's events. */
      ids: async (dagId: string, query: string): Promise<number[]> =>
        (await api(`${dagId}/events?${query}`)).json.events.map(({ id }) => id),
      /** What each route answers, for a selection that would change something. */
      statuses: async (dagId: string) => {
        const answers = [
          await ask(`dags/${dagId}`),
          await api(dagId),
          await api(`${dagId}/events`),
          await api(`${dagId}/requeue`, { again: true, since: "1d" }),
          await api(`${dagId}/dismiss`, { since: "1d" }),
        ];
        return answers.map(({ status }) => status);
      },
    };
  }

  async function signIn(username: string) {
    const answer = await fetch(`${server.url}/auth/token`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ username, password: "secret" }),
    });
    return withToken((await answer.json()).access_token);
  }

  return { ...server, withToken, signIn };
}

/** All that a requeue or a dismissal writes. */
export function changeable({ db }: Deployment) {
  const tables = [
    "asset_dag_run_queue",
    "asset_link_exception",
    "asset_link_dismissal",
    "log WHERE event LIKE 'asset_link%'",
  ];
  return Promise.all(tables.map((table) => db.query(`SELECT * FROM ${table} ORDER BY 1, 2, 3`)));
}
