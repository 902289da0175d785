import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { openFile } from "../db/dialects/sqlite/connect.js";
import { migrate } from "../install/migrate.js";
import { type LinkCounts, linkWindow } from "../link/routines.js";
import type { Flags } from "./options.js";
import { counted, fields, print } from "./output.js";

interface DemoResult extends LinkCounts {
  milliseconds: number;
  heap_growth_bytes: number;
  rss_growth_bytes: number;
}

async function runDemo(path: string): Promise<DemoResult> {
  const database = await openFile(path, false);
  try {
    database.exec(readFileSync(new URL("../../sql/demo.sql", import.meta.url), "utf8"));
    await migrate(database);
    const [before, started] = [process.memoryUsage(), performance.now()];
    const counts = await linkWindow(database, 1, true);
    const [ended, after] = [performance.now(), process.memoryUsage()];
    return {
      ...counts,
      milliseconds: Math.round(ended - started),
      heap_growth_bytes: Math.max(0, after.heapUsed - before.heapUsed),
      rss_growth_bytes: Math.max(0, after.rss - before.rss),
    };
  } finally {
    database.close();
  }
}

export function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .option("--json", "print one JSON value")
    .description("link 50,000 events in a scratch SQLite database, and show the time and memory")
    .action(async (flags: Flags) => {
      const directory = mkdtempSync(join(tmpdir(), "asset-link-demo-"));
      const result = await runDemo(join(directory, "airflow.db")).finally(() =>
        rmSync(directory, { recursive: true }),
      );
      const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;
      print(flags, result, [
        `Linked ${counted(result.linked, "event")} of 512 bytes to one Dag run, in a scratch SQLite database.`,
        ...fields({
          Time: `${result.milliseconds} ms`,
          "Memory added": `${megabytes(result.heap_growth_bytes)} of heap, ${megabytes(result.rss_growth_bytes)} of RSS with SQLite's own cache`,
        }),
      ]);
    });
}
