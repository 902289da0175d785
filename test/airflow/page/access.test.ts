// Who may use the tab and the HTTP API under teams, FAB, and an auth manager that takes its time.
import { expect, onTestFinished } from "vitest";
import { serverUrl } from "../../support/context.js";
import { expired } from "../support/api-server.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { deployShop } from "../support/shop.js";
import { AUTH_MANAGERS, changeable, serveUsers } from "../support/visitors.js";

const each = (status: number) => Array(5).fill(status);

slowTest(
  "a team uses only its own Dags' routes",
  { usual: { "3.4.0": "sqlite" }, applies: (version) => version >= "3.2" },
  async (version) => {
    const shop = await deployShop(version);
    onTestFinished(shop.remove);
    const { db } = shop;
    const teams = { ours: ["load_orders", "producer"], theirs: ["invoices"] };
    for (const [name, dagIds] of Object.entries(teams)) {
      await db.insert("dag_bundle", [{ name }]);
      await db.insert("team", [{ name }]);
      await db.insert("dag_bundle_team", [{ dag_bundle_name: name, team_name: name }]);
      for (const dagId of dagIds)
        await db.query("UPDATE dag SET bundle_name = ? WHERE dag_id = ?", [name, dagId]);
    }
    const env = {
      ...(await AUTH_MANAGERS.simple(shop, "member:op:ours")),
      AIRFLOW__CORE__MULTI_TEAM: "True",
    };
    const member = await (await serveUsers(shop, env)).signIn("member");

    const before = await changeable(shop);
    for (const dagId of ["invoices", "no_such_dag"]) expect(await member.statuses(dagId)).toEqual(each(403));
    expect(await changeable(shop)).toEqual(before);
    expect(await member.statuses("load_orders")).toEqual(each(200));
    if (version >= "3.4")
      expect(await db.column("SELECT team_name FROM log WHERE event LIKE 'asset_link%'")).toEqual([
        "ours",
        "ours",
      ]);
  },
);

slowTest("FAB decides who may use each route", { usual: { "3.4.0": "mysql" } }, async (version) => {
  const shop = await deployShop(version);
  onTestFinished(shop.remove);
  await shop.operator.act("end_a_manual_run", { dag_id: "producer", task_state: "failed" });
  const { url, signIn, withToken } = await serveUsers(shop, await AUTH_MANAGERS.FAB(shop));

  const [reader, before] = [await signIn("reader"), await changeable(shop)];
  expect(await reader.statuses("load_orders")).toEqual([200, 200, 200, 403, 403]);
  for (const dagId of ["invoices", "no_such_dag"]) {
    expect(await reader.statuses(dagId)).toEqual(each(403));
    for (const token of [undefined, expired(reader.token)])
      expect(await withToken(token).statuses(dagId)).toEqual(each(401));
  }
  expect(await (await signIn("no_assets")).statuses("load_orders")).toEqual(each(403));
  expect(await (await signIn("viewer")).statuses("invoices")).toEqual([200, 200, 200, 403, 403]);
  expect(await changeable(shop)).toEqual(before);

  // The producer's failed task and its run are shown to just those to whom Airflow shows them.
  for (const name of ["no_runs", "no_tasks", "with_tasks"]) {
    const { token, tab, api } = await signIn(name);
    const headers = { authorization: `Bearer ${token}` };
    const airflows = await fetch(`${url}/api/v2/dags/producer/dagRuns/~/taskInstances`, { headers });
    const mayRead = name === "with_tasks";
    expect(airflows.status, name).toBe(mayRead ? 200 : 403);
    for (const { status, text } of [await tab("daily_report"), await api("daily_report")])
      expect([status, /ended as failed|manual__/.test(text)], name).toEqual([200, mayRead]);
  }

  // Withdrawing takes what Airflow asks for deleting queued events.
  for (const name of ["user", "op"]) {
    const { token, statuses } = await signIn(name);
    const headers = { authorization: `Bearer ${token}` };
    const airflows = await fetch(`${url}/api/v2/dags/sessions/assets/queuedEvents`, {
      method: "DELETE",
      headers,
    });
    expect(await statuses("invoices"), name).toEqual([
      200,
      200,
      200,
      200,
      airflows.status === 403 ? 403 : 200,
    ]);
  }
});

slowTest(
  "a Dag on 1,000 assets opens for several readers, though each check takes 15 ms",
  { usual: { "3.3.2": "sqlite" } },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "dags/wide.py");
    onTestFinished(deployment.remove);
    const { signIn } = await serveUsers(deployment, await AUTH_MANAGERS.simple(deployment));
    const { tab, api } = await signIn("remote");
    const answers = await Promise.all([
      tab("wide"),
      tab("wide"),
      tab("wide"),
      api("wide"),
      api("wide/events"),
    ]);
    expect(answers.map(({ status }) => status)).toEqual(each(200));
    expect(answers[0].text).toContain("table_0 and table_1 and table_2 and 997 more");
  },
);
