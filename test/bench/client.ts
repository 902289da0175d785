// Links one run in a process of its own, so that the memory it reports is that link's alone.
// Arguments: url, "ours" or "baseline", a run to warm up on, and the run to measure with its event count.
import { getHeapStatistics } from "node:v8";
import { linkWindow } from "../../src/index.js";
import { connect } from "../support/connection.js";
import { checkLinks } from "./timing.js";

const [url, rival, ...numbers] = process.argv.slice(2);
const [warmUpRun, run, events] = numbers.map(Number);
const db = await connect(url);
// As when the wrapper opens the file itself.
if (db.engine === "sqlite") db.driver.pragma("cache_size = -2000");

/** Stands in for Airflow where it is not installed: loads every row, then writes its link. */
async function loadAndLink(id) {
  const rows = await db.query(
    "SELECT * FROM asset_event WHERE timestamp <= (SELECT run_after FROM dag_run WHERE id = ?)",
    [id],
  );
  await db.insert(
    "dagrun_asset_event",
    rows.map((row) => ({ dag_run_id: id, event_id: row.id })),
  );
  return rows;
}

const link = rival === "ours" ? (id) => linkWindow(db.driver, id, true) : loadAndLink;
await db.begin();
await link(warmUpRun);
globalThis.gc();
const [heapBefore, rssBefore, started] = [
  getHeapStatistics().used_heap_size,
  process.memoryUsage.rss(),
  performance.now(),
];
let [peakHeap, peakRss] = [heapBefore, rssBefore];
const sample = () => {
  peakHeap = Math.max(peakHeap, getHeapStatistics().used_heap_size);
  peakRss = Math.max(peakRss, process.memoryUsage.rss());
};
const sampler = setInterval(sample, 250);
await link(run);
const seconds = (performance.now() - started) / 1000;
sample();
clearInterval(sampler);
await checkLinks(db, run, { after: 0, last: events });
await db.query("ROLLBACK");
await db.close();
console.log(
  JSON.stringify({
    seconds,
    heapMb: (peakHeap - heapBefore) / 2 ** 20,
    rssMb: (peakRss - rssBefore) / 2 ** 20,
  }),
);
