-- name: routine()
-- Notes that the events in the JSON array :event_ids need no run of the Dag, or with :undo that they do after all.
{{guards.require_text(argument="dag_id")}}
{{guards.require_text(argument="event_ids")}}
{{guards.require_boolean(argument="undo")}}

SELECT 'AL001' AS error_code, 'AL001: no such Dag' AS error_message
WHERE NOT EXISTS (SELECT 1 FROM dag WHERE dag_id = :dag_id);

{{rules/dismiss.prune(dag_id=":dag_id")}};

{{rules/dismiss.undo(dag_id=":dag_id", event_ids=":event_ids")}} AND :undo;

SELECT changes() AS changed, :undo AS done;

{{rules/dismiss.add(dag_id=":dag_id", event_ids=":event_ids", note=":note")}};

SELECT changes() AS changed;
