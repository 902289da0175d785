// A slip of the hand, or an account that lacks a right, changes nothing.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import * as wrapper from "../../../src/index.js";
import { createAccount } from "../../support/accounts.js";
import { engine, serverUrl } from "../../support/context.js";
import { cli, run } from "../../support/programs.js";
import { isChosen } from "../support/combinations.js";
import { type Deployment, deploy } from "../support/deployment.js";
import { sqlalchemyUrl } from "../support/releases.js";
import { releases } from "../support/selection.js";
import { queueBacklog, queueLength } from "../support/tables.js";

function testRelease(version: string) {
  let deployment: Deployment;
  const target = { dagId: "consumer", eventIds: [1] };

  function python(...args: string[]) {
    const { airflow, pluginDirectory } = deployment;
    return run(join(airflow.bin, "python"), args, { env: { ...airflow.env, PYTHONPATH: pluginDirectory } });
  }
  const command = (args: string[]) =>
    python(join(deployment.pluginDirectory, "bin/airflow-asset-link"), ...args);

  beforeAll(async () => {
    deployment = await deploy(version, serverUrl, "dags/single.py");
    await queueBacklog(deployment, "consumer", "orders", 1);
  });
  afterAll(() => deployment?.remove());

  test.each([
    ["requeue", [{ ...target, again: true }, { dry_run: true }], "no option dry_run; did you mean dryRun?"],
    ["requeue", [{ ...target, again: true, dryrn: true }], "did you mean dryRun?"],
    ["requeue", [{ ...target, again: true }, { dryRun: 0 }], "must be true or false"],
    ["dismiss", [target, { dry_run: true }], "no option dry_run; did you mean dryRun?"],
    ["dismiss", [target, { plugin: { maxEvents: 1 } }], "no option maxEvents"],
    ["uninstall", [{ dry_run: true }], "did you mean dryRun?"],
    ["migrate", [{ dryRun: true }], "no option dryRun; choose from schema"],
    ["link", [1, { dryRun: true }], "no option dryRun"],
    ["linkUnconsumed", [1, false, 0, { shema: "other" }], "did you mean schema?"],
  ])("%s with %j is refused", async (name, args, complaint) => {
    const { url, db } = deployment;
    await expect(Reflect.get(wrapper, name)(url, ...args)).rejects.toMatchObject({
      code: "AL002",
      message: expect.stringContaining(complaint),
    });
    expect([await queueLength(deployment), await db.query("SELECT * FROM asset_link_exception")]).toEqual([
      1,
      [],
    ]);
  });

  test("Python suggests the right option too", async () => {
    const { stderr } = await python(
      "-c",
      "from airflow_asset_link.api import *; requeue('consumer', dryRun=True)",
    );
    expect(stderr).toContain("AL002: there is no option dryRun; did you mean dry_run?");
  });

  test("both commands refuse 200 ranges of a million ids", async () => {
    const ranges = Array.from({ length: 200 }, (_, index) => `${index}000000-${index}999999`).join();
    for (const ask of [cli, command]) {
      const answer = await ask(["dismiss", "--dag", "consumer", "--event", ranges, "--url", deployment.url]);
      expect(answer).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("at most 1,000,000 ids in all"),
      });
    }
  });

  test.runIf(engine === "mysql")(
    "an account that may drop its routines but no table uninstalls nothing",
    async () => {
      const account = await createAccount("plain");
      await wrapper.uninstall(deployment.url);
      await deployment.db.query(
        `GRANT SELECT, INSERT, UPDATE, CREATE, CREATE ROUTINE ON * TO ${account.name}`,
      );
      await wrapper.migrate(account.urlFor(deployment));
      const { stderr } = await command(["uninstall", "--url", sqlalchemyUrl(account.urlFor(deployment))]);
      expect([stderr, (await wrapper.status(deployment.url)).ok]).toEqual([
        expect.stringContaining("AL009"),
        true,
      ]);
    },
  );
}

for (const version of releases)
  describe.runIf(isChosen(version, { "3.3.2": "mysql" }))(`Airflow ${version}`, () => testRelease(version));
