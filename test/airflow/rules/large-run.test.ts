// The main job, from the command line, read back by Airflow itself.
import { expect, onTestFinished, test } from "vitest";
import { cliPath, output } from "../../support/programs.js";
import { releases } from "../selection.js";
import { createInstallation } from "./installation.js";
import { addRun, emit } from "./rows.js";

test.runIf(releases.includes("3.1.8"))(
  "Airflow 3.1.8 reads the 50,000 events that link attached",
  async () => {
    const { url, connection, airflow, remove } = await createInstallation("3.1.8");
    onTestFinished(remove);
    const assetLink = (...args: string[]) => output(process.execPath, [cliPath, ...args, "--url", url]);
    await airflow.cli(["dags", "reserialize"]);
    const before = await emit(connection, 10);
    await addRun(connection, "sales", before.at(-1));
    const inWindow = await emit(connection, 50_000, 512);
    const run = await addRun(connection, "sales", inWindow.at(-1));
    await emit(connection, 10);

    await assetLink("migrate");
    const result = JSON.parse(await assetLink("link", `${run}`, "--json"));

    expect(result).toMatchObject({ linked: 50_000, consumed: 50_000 });
    expect(await airflow.drive("consumed_events.py", `${run}`)).toEqual({
      ids: inWindow,
      payloadSizes: [512],
    });
  },
);
