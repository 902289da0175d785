// The Dags of dags/shop.py, after some traffic.
import { serverUrl } from "../../support/context.js";
import { deploy } from "./deployment.js";
import { startOperator } from "./operator.js";

export const HOSTILE = "<img src=x onerror=alert(1)>";

export async function deployShop(version: string) {
  const deployment = await deploy(version, serverUrl, "dags/shop.py");
  const operator = await startOperator(deployment);
  await operator.restart({});
  const burst = (...extras: object[]) =>
    operator.act("emit_burst", { asset: "orders", producer: "producer", extras });
  for (const size of [5, 9, 3, 7, 3]) {
    await burst(...Array.from({ length: size }, (_, index) => ({ rows: 120 * size + index })));
    await operator.createRuns();
    await operator.act("end_runs");
  }
  await burst({ note: HOSTILE, password: "hunter2" });
  await operator.createRuns();
  await operator.act("end_runs");
  await burst({ rows: 312, file: "orders-0412.csv" }, { rows: 87, file: "orders-0413.csv" });
  await operator.createRuns();
  await operator.act("end_runs", { failing: ["invoices"] });
  await operator.restart({});
  await operator.createRuns();
  return { ...deployment, operator };
}
