import { expect, onTestFinished } from "vitest";
import { serverUrl } from "../../support/context.js";
import { slowTest } from "../combinations.js";
import { deploy } from "../deployment.js";
import { takeJourney } from "./journey.js";

const EVENTS = 50_000;

slowTest(
  "a 50,000-event run with three tasks and a Dag callback succeeds, and each sees every event",
  { usual: { "3.4.0": "postgres" } },
  async (version) => {
    const deployment = await deploy(version, serverUrl, "large-runs/dags/large.py");
    onTestFinished(deployment.remove);
    expect(await takeJourney(deployment, { events: EVENTS, plugin: true, patience: 240 })).toMatchObject({
      run: "success",
      tasks: Array(3).fill("success at try 1"),
      seen: Array(4).fill(EVENTS),
      // No worker had to ask twice.
      startsRendered: 3,
    });
  },
);
