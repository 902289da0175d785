// Real exporters, built from their makers' Go modules and cached, and Prometheus's promtool.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { cacheDirectory, findProgram, output, projectRoot } from "../../support/programs.js";
import { freePort } from "../../support/servers.js";
import { waitFor } from "../../support/wait.js";
import { here } from "./deployment.js";

export const shipped = (file: string) => join(projectRoot, "docs/prometheus", file);

/** conda-forge's Prometheus comes without it, so Debian 12's package is unpacked. */
export async function promtool() {
  const cwd = cacheDirectory("promtool");
  const program = findProgram("promtool") ?? join(cwd, "usr/bin/promtool");
  if (!existsSync(program)) {
    mkdirSync(cwd, { recursive: true });
    await output("sh", ["-c", "apt-get download prometheus && dpkg-deb -x prometheus_*.deb ."], { cwd });
  }
  return program;
}

async function built(name: string, version: string, goArguments: string[]) {
  const directory = cacheDirectory("go", `${name}-${version}`);
  if (!existsSync(join(directory, name))) {
    mkdirSync(directory, { recursive: true });
    await output("go", goArguments, { cwd: directory, env: { GOBIN: directory } });
  }
  return join(directory, name);
}

/** Returns a function that reads the plugin's series, as `{ 'name{dag}': value }`. */
async function serve(program: string, args: string[], port: number, env = {}) {
  const child = spawn(program, args, { stdio: "ignore", env });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  const page = () => fetch(`http://127.0.0.1:${port}/metrics`);
  await waitFor(`${program} to start`, () => page().catch(() => undefined), 60);
  return async () => {
    const lines = (await (await page()).text()).matchAll(/^(airflow_asset_link_\w+)(\{.*\})? (\S+)/gm);
    return Object.fromEntries(
      [...lines].map(([, name, labels = "", value]) => {
        const dag = /dag_id="(.*?)"/.exec(labels);
        return [dag ? `${name}{${dag[1]}}` : name, Number(value)];
      }),
    );
  };
}

export async function startStatsdExporter() {
  const program = await built("statsd_exporter", "v0.28.0", [
    "install",
    "github.com/prometheus/statsd_exporter@v0.28.0",
  ]);
  const [inlet, outlet] = [await freePort(), await freePort()];
  const args = [
    `--statsd.listen-udp=127.0.0.1:${inlet}`,
    "--statsd.listen-tcp=",
    `--web.listen-address=127.0.0.1:${outlet}`,
    `--statsd.mapping-config=${shipped("statsd-mapping.yml")}`,
  ];
  const env = {
    AIRFLOW__METRICS__STATSD_ON: "True",
    AIRFLOW__METRICS__STATSD_HOST: "127.0.0.1",
    AIRFLOW__METRICS__STATSD_PORT: `${inlet}`,
  };
  return { env, scrape: await serve(program, args, outlet) };
}

export async function startCollector() {
  const builder = "go.opentelemetry.io/collector/cmd/builder@v0.148.0";
  const program = await built("otelcol", "v0.148.0", [
    "run",
    builder,
    "--config",
    here("support/collector.yml"),
  ]);
  const [inlet, outlet] = [await freePort(), await freePort()];
  const config = {
    receivers: { otlp: { protocols: { http: { endpoint: `127.0.0.1:${inlet}` } } } },
    exporters: { prometheus: { endpoint: `127.0.0.1:${outlet}` } },
    service: {
      telemetry: { metrics: { level: "none" } },
      pipelines: { metrics: { receivers: ["otlp"], exporters: ["prometheus"] } },
    },
  };
  const env = {
    AIRFLOW__METRICS__OTEL_ON: "True",
    AIRFLOW__METRICS__OTEL_HOST: "127.0.0.1",
    AIRFLOW__METRICS__OTEL_PORT: `${inlet}`,
    AIRFLOW__METRICS__OTEL_INTERVAL_MILLISECONDS: "500",
  };
  return {
    env,
    scrape: await serve(program, ["--config=env:CONFIG"], outlet, { CONFIG: JSON.stringify(config) }),
  };
}
