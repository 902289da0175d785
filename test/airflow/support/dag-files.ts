// Dag files that a test writes, breaks and mends. Each has one Dag, over the assets a, b and c and the alias feed.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Deployment } from "./deployment.js";

let writes = 0;

export const dagFile = ({ airflow }: Deployment, dagId: string) => join(airflow.home, "dags", `${dagId}.py`);

export function writeDag(deployment: Deployment, dagId: string, schedule: string, tags: string[] = []) {
  const source = `from datetime import datetime
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias
a, b, c = (Asset(name=name, uri=f"test://assets/{name}") for name in "abc")
feed = AssetAlias("feed")
with DAG("${dagId}", schedule=${schedule}, max_active_runs=1, tags=${JSON.stringify(tags)}):
    EmptyOperator(task_id="work")
`;
  // Python takes a file of the same size and second for unchanged.
  writeFileSync(dagFile(deployment, dagId), source + "#".repeat(32 * ++writes));
}
