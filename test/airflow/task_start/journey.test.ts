import { expect, onTestFinished } from "vitest";
import { serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { takeJourney } from "../support/journey.js";

const once = (events: number) => ({ events, repeats: 0 });

async function journeyOn(version: string, settings) {
  const deployment = await deploy(version, serverUrl, "dags/large.py");
  onTestFinished(deployment.remove);
  const options = settings.options;
  return takeJourney(deployment, { plugin: true, patience: 480, ...settings, options });
}

slowTest(
  "a 50,000-event run with three tasks and a Dag callback succeeds, and each sees every event",
  { usual: { "3.3.2": "postgres" } },
  async (version) => {
    const all = once(50_000);
    expect(await journeyOn(version, { events: 50_000 })).toMatchObject({
      runs: 1,
      tasks: ["success at try 1"],
      seen: { first: all, second: all, third: all, callback: all },
      // No worker had to ask twice.
      startsRendered: 3,
    });
  },
);

// It has 3,000 tasks, so it runs only at full size.
slowTest("under a cap, a consumer that maps over its events gets through 3,000", {}, async (version) => {
  const settings = { dagId: "mapping", events: 3000, options: { max_events_per_run: 1000 } };
  expect(await journeyOn(version, settings)).toMatchObject({ runs: 3, seen: { callback: once(3000) } });
});
