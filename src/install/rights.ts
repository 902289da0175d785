// Which of the rights that the rules declare this account lacks.
import type { Rule } from "../db/airflow-schema.js";
import type { Session, TableRight } from "../db/dialects/dialect.js";
import { runQuery } from "../db/template.js";

export async function missingTableRights(session: Session, rules: Rule[]): Promise<string[]> {
  const needed = new Map<string, TableRight>();
  for (const rule of [...rules, "events_json"]) {
    for (const right of await runQuery<TableRight>(session, `rules/${rule}.rights`)) {
      needed.set(`${right.privilege} on ${right.table_name}`, right);
    }
  }
  const missing: string[] = [];
  for (const [name, right] of needed) if (!(await session.installer.hasRight(right))) missing.push(name);
  return missing.sort();
}
