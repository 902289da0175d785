import { expect, onTestFinished } from "vitest";
import { engine, serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { fullSize } from "../support/selection.js";
import { deployForMeasuring, measureOn } from "../support/measure.js";

const EVENTS = 50_000;
const ALLOWANCE_MB = 25;

const usual = { "3.1.8": "mysql" } as const;

slowTest("a real scheduler links 50,000 events in the memory of 10", { usual }, async (version) => {
  const deployment = await deployForMeasuring(version, serverUrl);
  onTestFinished(deployment.remove);
  const links = { linked: EVENTS, runs: 1, eventIds: [1, EVENTS], stillQueued: 0 };

  const small = await measureOn(deployment, { events: 10, plugin: true });
  const large = await measureOn(deployment, { events: EVENTS, plugin: true });
  const stock = fullSize && (await measureOn(deployment, { events: EVENTS, plugin: false }));
  console.log(JSON.stringify({ version, engine, small, large, stock }));

  expect(large).toMatchObject({ ...links, linkedByPlugin: true, complaints: [] });
  expect(large.peakRssMb - small.peakRssMb).toBeLessThan(ALLOWANCE_MB);
  if (stock) {
    expect(stock).toMatchObject({ ...links, linkedByPlugin: false });
    expect(stock.peakRssMb - small.peakRssMb).toBeGreaterThan(ALLOWANCE_MB);
  }
});
