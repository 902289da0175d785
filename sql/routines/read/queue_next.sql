-- name: asset_link_queue_next()
-- Says which events a Dag's next runs will take, counting its queue up to last_queued_id.
-- Writes nothing and locks nothing. Airflow 3.4.
PROCEDURE (dag_id dag, catchup boolean, last_queued_id id, how_many count)
RETURNS (earliest text, latest text, backlog integer, spent text)
BEGIN
  {{model/releases.require_queue_of_events()}}
  {{queue.by_catchup(
    catchup="p_catchup",
    in_any_case=answer(dag_id="p_dag_id", last_queued_id="p_last_queued_id", how_many="p_how_many", candidates=model/queue.events(
      dag_id="p_dag_id", catchup="p_catchup", last_queued_id="p_last_queued_id", upper_bound=times.end_of_time())),
    without_catchup=answer(dag_id="p_dag_id", last_queued_id="p_last_queued_id", how_many="p_how_many", candidates=model/queue.queued_events(
      dag_id="p_dag_id", last_queued_id="p_last_queued_id", upper_bound=times.end_of_time())))}}
END

-- name: answer(dag_id, last_queued_id, how_many, candidates)
-- One row about the Dag's `candidates`, from one pass over them.
RETURN WITH candidate AS (
  {{candidates}}
)
SELECT
  (
    SELECT {{spelling.json_list(item="id")}}
    FROM (SELECT id FROM candidate ORDER BY timestamp, id LIMIT {{how_many}}) AS oldest
  ) AS earliest,
  {{times.iso_text(time="totals.latest")}} AS latest,
  totals.backlog,
  -- If every row of the queue is a candidate, none need be asked again.
  CASE WHEN totals.queued = (SELECT COUNT(*) FROM ({{model/queue.queued_ids(dag_id, last_queued_id)}}) AS queued) THEN '[]'
  ELSE (
    SELECT {{spelling.json_list(item="queued.id")}}
    FROM ({{model/queue.queued_ids(dag_id, last_queued_id)}}) AS queued
    WHERE {{model/queue.is_spent_among_many(dag_id, event_id="queued.id")}}
  ) END AS spent
FROM (
  SELECT
    MAX(timestamp) AS latest,
    COUNT(CASE from_backlog WHEN 1 THEN 1 END) AS backlog,
    COUNT(CASE from_backlog WHEN 0 THEN 1 END) AS queued
  FROM candidate
) AS totals;
