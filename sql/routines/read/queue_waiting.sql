-- name: asset_link_queue_waiting()
-- Counts up to most_events of the queued events that a Dag has not had, and says when the oldest was queued.
-- Writes nothing and locks nothing. Airflow 3.4.
PROCEDURE (dag_id dag, most_events count) RETURNS (events integer, oldest text)
BEGIN
  {{model/releases.require_queue_of_events()}}
  RETURN SELECT COUNT(*) AS events, {{times.iso_text(time="MIN(created_at)")}} AS oldest
  FROM (
    {{model/queue.oldest_waiting(dag_id="p_dag_id", columns="created_at", most_events="p_most_events")}}
  ) AS waiting;
END
