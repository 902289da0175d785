import { requireText, valuesOf } from "../arguments.js";
import { BLOCKS, type Block, catalogue, idsIn, POSSIBILITIES, type Possibility, say } from "../catalogue.js";
import type { Database } from "../db/database.js";
import type { Row } from "../db/dialects/dialect.js";
import { isTrue, type SurveyOptions, withSurvey } from "../db/survey.js";
import type { Cap } from "../link/capped.js";
import { GROUPS_OF } from "../options.js";

export interface ScheduledAsset {
  route: "direct" | "alias" | "reference";
  /** The alias's name, or the reference's name or URI. */
  via: string | null;
  /** These three are null where the alias or reference comes to no asset. */
  asset_id: number | null;
  name: string | null;
  uri: string | null;
  /** Another asset with the same name or URI, which is the active one or the producers'. */
  twin_id: number | null;
  /** Whether the Dag's queue has a row for it. */
  queued: boolean;
  /** Events whose fate is `waiting`. */
  waiting: number;
  /** ISO 8601, in UTC. */
  waiting_since: string | null;
  last_event_at: string | null;
}

export interface DagExplanation {
  dag_id: string;
  blocked_by: Block[];
  /** A sentence for each of `blocked_by`. */
  explanations: string[];
  /** What may hold it back, where the rows cannot tell. */
  possible: { cause: Possibility; explanation: string }[];
  /** Those of its recent events that have failed, are lost, or came in a pause on 3.4. */
  unprocessed: { kind: "failed_run" | "lost" | "paused"; event_ids: number[]; explanation: string }[];
  assets: ScheduledAsset[];
  pending_partitions: { partition_key: string; since: string }[];
  /** Only where the plugin's option or a tag asks for a cap. */
  cap?: Cap & { explanation: string };
}

function withoutBlocks(row: Row): unknown {
  return Object.fromEntries(Object.entries(row).filter(([column]) => !BLOCKS.includes(column as Block)));
}

function explainCap({ verdict, ...cap }: Row): DagExplanation["cap"] {
  const said = [String(verdict), ...(cap.wrong_tag ? ["wrong_tag"] : [])];
  return { ...(cap as unknown as Cap), explanation: said.map((name) => say("caps", name, cap)).join(" ") };
}

/** Says why a Dag is not running. It only reads, and needs nothing installed. */
export async function explainDag(
  database: Database,
  dagId: string,
  options: SurveyOptions = {},
): Promise<DagExplanation> {
  const values = { ...valuesOf(GROUPS_OF.explainDag, options), dag_id: requireText("dag_id", dagId) };
  return withSurvey(database, options, values, async (survey) => {
    survey.values.dialect = survey.session.dialect.name;
    await survey.learn(...catalogue.survey, ...catalogue.dag_questions);
    await survey.learnOutlook();
    const assets = await survey.ask("inspect/dag.assets");
    const found: Row = { ...survey.values, ...assets[0] };
    const blocked_by = BLOCKS.filter((block) => isTrue(found[block]));
    const open = POSSIBILITIES.filter((cause) => found[`may_be_${cause}`] && !isTrue(found[cause]));
    const [cap] = await survey.ask("inspect/dag.cap");
    type Listed = { kind: "failed_run" | "lost" | "paused"; event_ids: string };
    const unprocessed = await survey.ask<Listed>("inspect/dag/fates.unprocessed");
    return {
      dag_id: values.dag_id,
      blocked_by,
      explanations: blocked_by.map((block) => say("blocks", block, found)),
      possible: open.map((cause) => ({ cause, explanation: say("possibilities", cause, found) })),
      unprocessed: unprocessed.map(({ kind, event_ids }) => ({
        kind,
        event_ids: idsIn(event_ids),
        explanation: say("unprocessed", kind, found),
      })),
      assets: assets.map(withoutBlocks) as ScheduledAsset[],
      pending_partitions: await survey.ask("inspect/dag.pending_partitions"),
      ...(cap && { cap: explainCap(cap) }),
    };
  });
}
