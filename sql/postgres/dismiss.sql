-- name: routine()
-- Notes that the events in the JSON array p_event_ids need no run of the Dag, or with p_undo that they do after all.
CREATE OR REPLACE PROCEDURE asset_link_dismiss(
  p_dag_id text,
  p_event_ids text,
  p_note text,
  p_undo boolean,
  INOUT changed integer DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
BEGIN
  {{guards.require_text(argument="dag_id")}}
  {{guards.require_text(argument="event_ids")}}
  {{guards.require_boolean(argument="undo")}}

  -- One caller at a time, and none while a scheduler makes a run. Producers go on.
  PERFORM FROM dag WHERE dag_id = p_dag_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'AL001' USING MESSAGE = 'AL001: no such Dag';
  END IF;

  {{rules/dismiss.prune(dag_id="p_dag_id")}};
  IF p_undo THEN
    {{rules/dismiss.undo(dag_id="p_dag_id", event_ids="p_event_ids")}};
  ELSE
    {{rules/dismiss.add(dag_id="p_dag_id", event_ids="p_event_ids", note="p_note")}};
  END IF;
  GET DIAGNOSTICS changed = ROW_COUNT;
END
$$;
