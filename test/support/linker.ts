// A process for the stress test: batches the Dags' queues into runs until it is killed.
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { AssetLinkError, linkQueue, queueRunAfter, transaction } from "../../src/index.js";

const [url, ...dags] = process.argv.slice(2);

async function runBatch(tx, dag: string) {
  const latest = await queueRunAfter(tx, dag, false);
  if (!latest) return;
  const run = { dag, name: randomUUID() };
  await tx.query(
    "INSERT INTO dag_run (dag_id, run_id, run_type, run_after) VALUES (:dag, :name, 'asset_triggered', :after)",
    { ...run, after: latest.run_after },
  );
  const [{ id }] = await tx.query("SELECT id FROM dag_run WHERE dag_id = :dag AND run_id = :name", run);
  await new Promise((resolve) => process.send("calling", resolve));
  if ((await linkQueue(tx, id, false)).linked === 0) throw new Error("Another linker took them");
}

process.on("disconnect", () => process.exit());
for (;;) {
  for (const dag of dags) {
    await transaction(url, (tx) => runBatch(tx, dag)).catch((error) => {
      // Lost connections are the point of the test. A refusal is a fault.
      if (error instanceof AssetLinkError && error.code !== "AL008") throw error;
    });
    await setTimeout(10);
  }
}
