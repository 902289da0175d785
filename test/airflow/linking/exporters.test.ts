// What Prometheus would scrape from a real scheduler. The collector takes minutes to build, so it waits for full size.
import { expect, onTestFinished } from "vitest";
import { serverUrl } from "../../support/context.js";
import { slowTest } from "../support/combinations.js";
import { deploy } from "../support/deployment.js";
import { breakRoutine } from "../support/faults.js";
import { order, startStepper } from "../support/stepper.js";
import { startCollector, startStatsdExporter } from "../support/exporters.js";

const ROUTES = [
  {
    route: "StatsD",
    usual: { "3.3.2": "postgres" as const },
    start: startStatsdExporter,
    stranded: "events_stranded",
    failures: "failures",
  },
  {
    route: "OpenTelemetry",
    start: startCollector,
    stranded: "events_stranded_total{daily}",
    failures: "failures_total",
  },
];

for (const { route, usual, start, stranded, failures } of ROUTES) {
  slowTest(`the gauges rise and fall through ${route}`, { usual }, async (version) => {
    const exporter = await start();
    const deployment = await deploy(version, serverUrl, "dags/watched.py");
    onTestFinished(deployment.remove);
    const producer = startStepper(deployment);
    const sale = { asset: "sales", label: "s" };
    await producer.emit(order("a"), order("b"), order("c"), sale, sale, sale);
    const options = { gauge_seconds: 1, rule: "stock" }; // Only that rule strands events.
    const scheduler = deployment.startScheduler({ plugin: true, options, env: exporter.env });

    const read = async (name: string) => (await exporter.scrape())[`airflow_asset_link_${name}`];
    const shows = (name: string, isRight: (value: number) => boolean) =>
      scheduler.until(`${name} to be ${isRight.toString()}`, async () => isRight(await read(name)), 90);

    await shows("events_waiting{shop.report}", (events) => events === 3);
    await shows("oldest_waiting_seconds{shop.report}", (seconds) => seconds > 0);
    expect(await read("rule")).toBe(version < "3.4" ? 0 : 2);
    expect([await read("active"), await read("standing_aside_linking")]).toEqual([1, 0]);
    if (version < "3.4") {
      await shows(stranded, (events) => events === 2);
      await shows("events_waiting{daily}", (events) => events === 2);
    }

    await producer.emit({ asset: "refunds", label: "r" }, sale);
    for (const dag of ["shop.report", "daily"]) {
      await shows(`events_waiting{${dag}}`, (events) => events === 0);
      await shows(`oldest_waiting_seconds{${dag}}`, (seconds) => seconds === 0);
    }
    expect(scheduler.log()).not.toMatch(/not being counted|Invalid stat name/);

    await producer.emit(order("d"));
    await shows("events_waiting{shop.report}", (events) => events === 1);
    for (const name of ["events_paused", "events_failed", "events_lost", "dag_switched_off"])
      expect(await read(`${name}{shop.report}`), name).toBe(0);
    await deployment.airflow.cli(["dags", "delete", "--yes", "shop.report"]);
    await shows("events_waiting{shop.report}", (events) => events === 0);

    await breakRoutine(deployment, "asset_link_fates");
    await shows(failures, (count) => count >= 3);
    expect(scheduler.log().match(/Events are not being counted/g)).toHaveLength(1);
    expect(await read("active")).toBe(1);
  });
}
