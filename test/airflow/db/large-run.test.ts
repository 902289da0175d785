// The main job, from the command line, read back by Airflow itself.
import { expect, onTestFinished, test } from "vitest";
import { serverUrl } from "../../support/context.js";
import { cliPath, output } from "../../support/programs.js";
import { isChosenEngine } from "../support/combinations.js";
import { deployStock } from "../support/deployment.js";
import { releases } from "../support/selection.js";
import { addRun, emit } from "../support/tables.js";

test.runIf(releases.includes("3.1.8") && isChosenEngine("sqlite"))(
  "Airflow 3.1.8 reads the 50,000 events that link attached",
  async () => {
    const { url, db, airflow, drive, remove } = await deployStock("3.1.8", serverUrl, "dags/consumers.py");
    onTestFinished(remove);
    const assetLink = (...args: string[]) => output(process.execPath, [cliPath, ...args, "--url", url]);
    await airflow.cli(["dags", "reserialize"]);
    const before = await emit(db, 10);
    await addRun(db, "sales", before.at(-1));
    const inWindow = await emit(db, 50_000, 512);
    const run = await addRun(db, "sales", inWindow.at(-1));
    await emit(db, 10);

    await assetLink("migrate");
    const result = JSON.parse(await assetLink("link", `${run}`, "--json"));

    expect(result).toMatchObject({ linked: 50_000, consumed: 50_000 });
    expect(await drive("drivers/consumed_events.py", `${run}`)).toEqual({
      ids: inWindow,
      payloadSizes: [512],
    });
  },
);
