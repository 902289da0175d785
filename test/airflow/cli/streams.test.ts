// Long answers and interrupted ones, from whole processes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { addEvents } from "../../support/bulk.js";
import { engine, serverUrl } from "../../support/context.js";
import { type Airflow, openAirflow } from "../../support/fixture.js";
import { lockLinks } from "../../support/locks.js";
import { peakRssMbIn } from "../../support/memory.js";
import { cliPath } from "../../support/programs.js";
import { DAG } from "../../support/state.js";
import { waitFor } from "../../support/wait.js";
import { isChosenEngine } from "../support/combinations.js";
import { type Deployment, deployEmpty, providePlugin } from "../support/deployment.js";
import { sqlalchemyUrl } from "../support/releases.js";
import { fullSize, releases } from "../support/selection.js";

/** Either would take well over 50 MB to hold. */
const LONG = fullSize ? { count: 1_000_000, payloadBytes: 2 } : { count: 40_000, payloadBytes: 2000 };

// Each reports its own peak as it ends.
const NODE_PROBE = `data:text/javascript,import { readFileSync } from "node:fs";
  process.on("exit", () => console.error(readFileSync("/proc/self/status", "utf8")));`;
const PYTHON_PROBE = `import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from airflow_asset_link.cli import main
main()`;

describe.runIf(isChosenEngine("postgres"))("a Dag with many lost events", () => {
  let deployment: Deployment;
  let airflow: Airflow;

  beforeAll(async () => {
    deployment = await deployEmpty(releases.at(-1), serverUrl, "dags/single.py");
    providePlugin(deployment);
    airflow = await openAirflow("3.3", { install: false });
    const at = "2025-01-01 00:00:00.000000";
    await airflow.add({
      references: [
        { asset: 1, at },
        { asset: 2, at, dag: "other" },
      ],
    });
    await addEvents(airflow.db, LONG);
    await addEvents(airflow.db, { after: LONG.count, count: 10, asset: "2" });
  });
  afterAll(() => Promise.all([deployment?.remove(), airflow?.drop()]));

  function start(command: string, args: string[], stdout: "pipe" | Socket = "pipe") {
    const env = { ...process.env, ...deployment.airflow.env, PYTHONPATH: deployment.pluginDirectory };
    const [program, ...probed] =
      command === "Node"
        ? [process.execPath, "--import", NODE_PROBE, cliPath]
        : [join(deployment.airflow.bin, "python"), "-c", PYTHON_PROBE];
    const child = spawn(program, [...probed, ...args, "--url", sqlalchemyUrl(airflow.url)], {
      env,
      stdio: ["pipe", stdout, "pipe"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, stderr: text(child.stderr), exit: once(child, "close") };
  }

  const listing = (dagId: string) => ["events", "--unlinked", "--extra", "--dag", dagId];

  test.each(["Node", "Airflow"])(
    "is listed by the %s command in under 50 MB more than 10 events take",
    async (command) => {
      async function peakMb(dagId: string, events: number) {
        const { child, stderr } = start(command, listing(dagId));
        let lines = 0;
        for await (const chunk of child.stdout) lines += chunk.toString().split("\n").length - 1;
        expect(lines, await stderr).toBe(events + 1);
        return peakRssMbIn(await stderr);
      }
      const [few, many] = [await peakMb("other", 10), await peakMb(DAG, LONG.count)];
      console.log(
        `${engine}, ${command}: ${few.toFixed()} MB for 10 events, ${many.toFixed()} MB for ${LONG.count}`,
      );
      expect(many - few).toBeLessThan(50);
    },
  );

  test("the Airflow command ends quietly when its reader has seen enough", async () => {
    const { child, stderr, exit } = start("Airflow", listing(DAG));
    await once(child.stdout, "data");
    child.stdout.destroy();
    expect([await exit, await stderr]).toEqual([[0, null], expect.not.stringMatching(/error|exception/i)]);
  });

  test.each(["Node", "Airflow"])(
    "the %s command ends quietly when a socket's reader resets it",
    async (client) => {
      const server = createServer((reader) => reader.once("data", () => reader.resetAndDestroy())).listen(
        0,
        "127.0.0.1",
      );
      onTestFinished(() => void server.close());
      await once(server, "listening");
      const socket = connect((server.address() as AddressInfo).port, "127.0.0.1");
      await once(socket, "connect");
      const { stderr, exit } = start(client, listing(DAG), socket);
      socket.destroy();
      expect([await exit, await stderr]).toEqual([[0, null], expect.not.stringMatching(/error|exception/i)]);
    },
  );

  test.runIf(engine !== "sqlite")("Ctrl-C stops the Airflow command's query on the server", async () => {
    const waiting = await lockLinks(airflow);
    const { child, stderr, exit } = start("Airflow", ["audit", "--timeout", "0"]);
    await waitFor("the query", waiting);
    child.kill("SIGINT");
    expect([await exit, await stderr]).toEqual([[null, "SIGINT"], expect.not.stringContaining("asset-link")]);
    await waitFor("the query to end", async () => !(await waiting()), 10);
  });
});
