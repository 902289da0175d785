import { createSocket } from "node:dgram";
import { once } from "node:events";
import { onTestFinished } from "vitest";

/** Until the test ends, `gauges` gets each of the plugin's lines from a process that has `env`. */
export async function listenForGauges() {
  const statsd = createSocket("udp4").bind(0, "127.0.0.1");
  onTestFinished(() => void statsd.close());
  await once(statsd, "listening");
  const gauges = new Set();
  statsd.on("message", (line) => line.includes("asset_link") && gauges.add(line.toString()));
  const env = {
    AIRFLOW__METRICS__STATSD_ON: "True",
    AIRFLOW__METRICS__STATSD_HOST: "127.0.0.1",
    AIRFLOW__METRICS__STATSD_PORT: `${statsd.address().port}`,
  };
  return { gauges, env };
}
