import { expect, onTestFinished } from "vitest";
import { serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { takeJourney } from "../support/journey.js";

const once = (events: number) => ({ events, repeats: 0 });

async function journeysOn(version: string, ...settings) {
  const deployment = await deploy(version, serverUrl, "dags/large.py");
  onTestFinished(deployment.remove);
  const journeys = [];
  for (const each of settings)
    journeys.push(await takeJourney(deployment, { plugin: true, patience: 480, ...each }));
  return journeys;
}

slowTest(
  "with no option set, 50,000 events reach three tasks and a Dag callback once each, in flat memory",
  { usual: { "3.3.2": "postgres" } },
  async (version) => {
    const all = once(50_000);
    const [few, many] = await journeysOn(version, { events: 10 }, { events: 50_000 });
    expect(many).toMatchObject({
      runs: 5,
      tasks: ["success at try 1"],
      seen: { first: all, second: all, third: all, callback: all },
      // No worker had to ask twice.
      startsRendered: 15,
    });
    for (const name of ["scheduler", "apiServer"])
      expect(many.peakMb[name] - few.peakMb[name], name).toBeLessThan(30);
  },
);

// It has 3,000 tasks, so it runs only at full size.
slowTest("under a cap, a consumer that maps over its events gets through 3,000", {}, async (version) => {
  const settings = { dagId: "mapping", events: 3000, options: { max_events_per_run: 1000 } };
  expect(await journeysOn(version, settings)).toMatchObject([{ runs: 3, seen: { callback: once(3000) } }]);
});
