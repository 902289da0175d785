// What it means for the package to work in a real release's database.
import { expect } from "vitest";
import { link, linkQueue, linkWindow, status } from "../../../src/index.js";
import type { Connection } from "../../support/connection.js";
import { shapeOf } from "./releases.js";
import { addPartitionedRun, addRun, emit, enqueue, linkedEvents } from "./tables.js";

/** Status finds nothing amiss, the release's rules link three new events, and the unfitting rule refuses. */
export async function expectWorking(version: string, url: string, connection: Connection) {
  const airflow = { release: shapeOf(version) };
  expect(await status(url)).toMatchObject({ ok: true, airflow, warnings: [] });

  const events = await emit(connection, 3);
  const run = await addRun(connection, "sales", events.at(-1));
  const byWindow = () => linkWindow(url, run, true);
  const byQueue = () => linkQueue(url, run, false);
  const [fitting, unfitting] = version >= "3.4" ? [byQueue, byWindow] : [byWindow, byQueue];
  if (version >= "3.4") await enqueue(connection, "sales", events);

  await expect(unfitting()).rejects.toMatchObject({ code: "AL003" });
  expect(await fitting()).toEqual({ linked: 3, consumed: 3 });
  expect(await linkedEvents(connection, run)).toEqual(events);
  expect(await connection.query("SELECT * FROM asset_dag_run_queue")).toEqual([]);

  // This routine was installed before its tables existed.
  if (version >= "3.2") {
    const partitioned = await addPartitionedRun(connection, "either", events);
    expect(await link(url, partitioned)).toMatchObject({ rule: "partition" });
    expect(await linkedEvents(connection, partitioned)).toEqual(events);
  }
}
