// Work that is cut short, by the server or from the keyboard. SQLite has no server to do or to need either.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readlinkSync } from "node:fs";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { events } from "../../src/index.js";
import { addEvents } from "../support/bulk.js";
import { engine } from "../support/context.js";
import { session, useAirflow } from "../support/fixture.js";
import { lockLinks } from "../support/locks.js";
import { cliPath } from "../support/programs.js";
import { waitFor } from "../support/wait.js";

const airflow = useAirflow("3.1");

const READERS = {
  postgres: "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'FETCH%'",
  mysql: `SELECT id FROM performance_schema.processlist
          WHERE db = DATABASE() AND info LIKE '%asset_name%' AND id <> CONNECTION_ID()`,
};
const reader = () => airflow.db.value(READERS[engine]);

async function endReader() {
  const id = await waitFor("the reader", reader);
  await airflow.db.query(engine === "mysql" ? `KILL ${id}` : `SELECT pg_terminate_backend(${id})`);
}

function start(...args: string[]) {
  const child = spawn(process.execPath, [cliPath, ...args, "--url", airflow.url]);
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, stderr: text(child.stderr), exit: once(child, "exit") };
}

/** More than the sockets and pipes on the way can hold. */
async function addLongRun() {
  await airflow.load({ runs: [{ id: 1, at: 1 }] });
  await airflow.db.query("UPDATE asset SET name = ? WHERE id = 1", ["n".repeat(1400)]);
  await addEvents(airflow.db, { count: 20_000 });
  await airflow.db.query("INSERT INTO dagrun_asset_event SELECT 1, id FROM asset_event");
}

if (engine === "sqlite") {
  test("Ctrl-C ends a command that is waiting inside SQLite", async () => {
    const holder = await session(airflow);
    await holder.query("BEGIN EXCLUSIVE");
    const { child, exit } = start("audit");
    const files = `/proc/${child.pid}/fd`;
    const hasOpened = async () =>
      readdirSync(files).some((fd) => readlinkSync(`${files}/${fd}`).endsWith(".db"));
    await waitFor("the file to be opened", () => hasOpened().catch(() => false));
    child.kill("SIGINT");
    expect(await exit).toEqual([null, "SIGINT"]);
  });
} else {
  describe("a stream that the server cuts off", () => {
    test("makes the iterator throw", async () => {
      await addLongRun();
      const loop = async () => {
        for await (const { id } of events(airflow.url, 1)) if (id === 1) await endReader();
      };
      await expect(loop()).rejects.toThrow(/connection/i);
    });

    test("makes the command fail, and say so", async () => {
      await addLongRun();
      const { child, stderr, exit } = start("events", "1");
      await once(child.stdout, "readable");
      await endReader();
      await text(child.stdout);
      expect([await exit, await stderr]).toEqual([
        [1, null],
        expect.stringMatching(/^asset-link: .*connection/i),
      ]);
    });

    if (engine === "mysql") {
      test("for a reader that stalls past net_write_timeout names that cause", async () => {
        await addLongRun();
        const db = await session(airflow);
        await db.query("SET net_write_timeout = 1");
        const dropped = () => waitFor("the server to give up", async () => !(await reader()));
        const loop = async () => {
          for await (const { id } of events(db.driver, 1)) if (id === 1) await dropped();
        };
        await expect(loop()).rejects.toThrow(/AL008: .*net_write_timeout/);
      });
    }
  });

  test.each([
    ["SIGINT", ["audit", "--timeout", "0"]],
    ["SIGTERM", ["link", "1"]],
  ] as const)("%s stops the query of %j on the server", async (signal, args) => {
    await airflow.load({ runs: [{ id: 1, at: 1 }] });
    const waiting = await lockLinks(airflow);
    const { child, stderr, exit } = start(...args);
    await waitFor("the query", waiting);
    child.kill(signal);
    expect([await exit, await stderr]).toEqual([[null, signal], ""]);
    await waitFor("the query to end", async () => !(await waiting()), 10);
  });
}
