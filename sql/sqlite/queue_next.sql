-- name: routine()
-- Says which events a Dag's next runs will take, counting its queue up to :last_queued_id.
-- Writes nothing and locks nothing. Airflow 3.4.
{{guards.require_text(argument="dag_id")}}
{{guards.require_boolean(argument="catchup")}}
{{guards.require_id(argument="last_queued_id")}}
{{guards.require_count(argument="how_many")}}
{{rules/queue.require_schema()}}

{{rules/queue.next(dag_id=":dag_id", catchup=":catchup", last_queued_id=":last_queued_id", how_many=":how_many")}};
