// Who may read the tab, by each auth manager.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { startApiServer } from "../support/api-server.js";
import { slowTest } from "../support/combinations.js";
import { installProvider } from "../support/releases.js";
import { deployShop, HOSTILE } from "../support/shop.js";

const applies = (version: string) => version >= "3.1";

function visitorOf({ url }) {
  async function visit(path: string, token?: string) {
    const answer = await fetch(`${url}/asset-link/dags/${path}`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
    });
    return { status: answer.status, text: await answer.text() };
  }
  async function signIn(username: string) {
    const body = JSON.stringify({ username, password: "secret" });
    const answer = await fetch(`${url}/auth/token`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
    return (await answer.json()).access_token;
  }
  async function expectNothingToBeLearned(token?: string) {
    const refusal = await visit("invoices", token);
    expect([401, 403]).toContain(refusal.status);
    expect(await visit("no_such_dag", token)).toEqual(refusal);
  }
  return { visit, signIn, expectNothingToBeLearned };
}

slowTest(
  "the simple auth manager decides who reads the tab",
  { usual: { "3.4.0": "postgres" }, applies },
  async (version) => {
    const deployment = await deployShop(version);
    onTestFinished(deployment.remove);
    const passwords = join(deployment.airflow.home, "passwords.json");
    writeFileSync(passwords, JSON.stringify({ viewer: "secret", narrow: "secret" }));
    deployment.copyInto("config", "drivers/narrow_auth.py");
    const env = {
      AIRFLOW__CORE__AUTH_MANAGER: "narrow_auth.NarrowAuthManager",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: "False",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: "viewer:viewer,narrow:viewer",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: passwords,
    };
    const { visit, signIn, expectNothingToBeLearned } = visitorOf(
      await startApiServer(deployment, { plugin: true, env }),
    );
    const [viewer, narrow] = [await signIn("viewer"), await signIn("narrow")];

    const { status, text } = await visit("invoices", viewer);
    expect([status, text]).toEqual([
      200,
      expect.stringContaining("airflow-asset-link requeue --dag invoices --again --failed"),
    ]);
    const { text: payloads } = await visit("daily_report", viewer);
    expect(payloads).toContain("&lt;img src=x");
    for (const secret of [HOSTILE, "hunter2"]) expect(payloads).not.toContain(secret);
    expect((await visit("daily_report?fate=waiting&page=2", viewer)).text).toMatch(
      /Waiting \(30\).*Page 2 of 2/s,
    );
    expect((await visit("no_such_dag", viewer)).status).toBe(404);

    for (const token of [undefined, "nonsense", narrow]) await expectNothingToBeLearned(token);
    // That user may read this Dag but not its asset refunds, and the next but not its producer.
    expect((await visit("daily_report", narrow)).status).toBe(403);
    const own = await visit("load_orders", narrow);
    expect([own.status, own.text.includes("30 processed")]).toEqual([200, version < "3.3.2"]);
  },
);

slowTest(
  "a team reads only its own Dags' tabs",
  { applies: (version) => version >= "3.2" },
  async (version) => {
    const deployment = await deployShop(version);
    onTestFinished(deployment.remove);
    const { airflow, db } = deployment;
    for (const [dagId, name] of Object.entries({ load_orders: "ours", invoices: "theirs" })) {
      await db.insert("dag_bundle", [{ name }]);
      await db.insert("team", [{ name }]);
      await db.insert("dag_bundle_team", [{ dag_bundle_name: name, team_name: name }]);
      await db.query("UPDATE dag SET bundle_name = ? WHERE dag_id = ?", [name, dagId]);
    }
    const passwords = join(airflow.home, "passwords.json");
    writeFileSync(passwords, JSON.stringify({ member: "secret" }));
    const env = {
      AIRFLOW__CORE__MULTI_TEAM: "True",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: "False",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: "member:viewer:ours",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: passwords,
    };
    const { visit, signIn, expectNothingToBeLearned } = visitorOf(
      await startApiServer(deployment, { plugin: true, env }),
    );
    const member = await signIn("member");
    expect((await visit("load_orders", member)).status).toBe(200);
    await expectNothingToBeLearned(member);
  },
);

slowTest("FAB decides who reads the tab", { usual: { "3.4.0": "mysql" }, applies }, async (version) => {
  const deployment = await deployShop(version);
  onTestFinished(deployment.remove);
  const { airflow, operator } = deployment;
  await operator.act("end_a_manual_run", { dag_id: "producer", task_state: "failed" });
  Object.assign(airflow.env, {
    PYTHONPATH: installProvider(version, "fab"),
    AIRFLOW__CORE__AUTH_MANAGER: "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
  });
  await airflow.cli(["fab-db", "migrate"]);
  await deployment.drive("drivers/fab_users.py");
  // Airflow 3.2 heeds this option under any auth manager.
  const env = { AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: "False" };
  const server = await startApiServer(deployment, { plugin: true, env });
  const { visit, signIn, expectNothingToBeLearned } = visitorOf(server);

  const [reader, blind] = [await signIn("reader"), await signIn("no_assets")];
  expect(await visit("load_orders", reader), server.log().match(/Could not answer.*/)?.[0]).toMatchObject({
    status: 200,
    text: expect.stringContaining("orders"),
  });
  for (const token of [undefined, "nonsense", reader]) await expectNothingToBeLearned(token);
  expect((await visit("load_orders", blind)).status).toBe(403);

  // The producer's failed task and its run are shown to just those to whom Airflow shows them.
  for (const name of ["no_runs", "no_tasks", "with_tasks"]) {
    const token = await signIn(name);
    const headers = { authorization: `Bearer ${token}` };
    const airflows = await fetch(`${server.url}/api/v2/dags/producer/dagRuns/~/taskInstances`, { headers });
    const { status, text } = await visit("daily_report", token);
    const mayRead = name === "with_tasks";
    expect([airflows.status, status, /ended as failed|manual__/.test(text)], name).toEqual([
      mayRead ? 200 : 403,
      200,
      mayRead,
    ]);
  }
});
