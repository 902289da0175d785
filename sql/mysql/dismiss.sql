-- name: routine()
-- Notes that the events in the JSON array p_event_ids need no run of the Dag, or with p_undo that they do after all.
CREATE PROCEDURE IF NOT EXISTS asset_link_dismiss(
  p_dag_id TEXT CHARACTER SET utf8mb4, p_event_ids LONGTEXT CHARACTER SET utf8mb4, p_note TEXT CHARACTER SET utf8mb4, p_undo BOOLEAN
)
MODIFIES SQL DATA
SQL SECURITY INVOKER
BEGIN
  {{guards.quoted_dag_id()}}

  {{guards.require_text(argument="dag_id")}}
  {{guards.require_text(argument="event_ids")}}
  {{guards.require_boolean(argument="undo")}}
  {{guards.require_transaction()}}

  -- One caller at a time, and none while a scheduler makes a run.
  SELECT JSON_QUOTE(MAX(dag_id)) INTO v_quoted_dag_id FROM dag WHERE dag_id = {{requeue.dag_id()}} FOR UPDATE;
  IF v_quoted_dag_id IS NULL THEN
    SIGNAL SQLSTATE 'AL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = 'AL001: no such Dag';
  END IF;

  {{rules/dismiss.prune(dag_id=guards.dag_id())}};
  IF p_undo THEN
    {{rules/dismiss.undo(dag_id=guards.dag_id(), event_ids="p_event_ids")}};
  ELSE
    {{rules/dismiss.add(dag_id=guards.dag_id(), event_ids="p_event_ids", note="p_note")}};
  END IF;
  SELECT ROW_COUNT() AS changed;
END
