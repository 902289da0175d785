-- name: asset_link_queue_glance()
-- Says which assets have news for which Dags, from no more than the newest most_rows of each Dag's queue.
-- Writes nothing and locks nothing. Airflow 3.4.
PROCEDURE (most_rows count) RETURNS (sample text)
BEGIN
  {{model/releases.require_queue_of_events()}}
  {{queue.return_either_sample(
    if="(CASE WHEN p_most_rows < 2147483647 THEN (SELECT 1 FROM asset_dag_run_queue LIMIT 1 OFFSET p_most_rows) END) IS NOT NULL",
    of_long_queue=sample_of(rows=newest_rows(most_rows="p_most_rows")), of_short_queue=sample_of(rows="asset_dag_run_queue"))}}
END

-- name: newest_rows(most_rows)
({{scans.newest_queue_rows(most_rows)}}) AS newest_rows

-- name: sample_of(rows)
-- For each Dag and asset in the queue: the Dag, its number of rows, the newest event, and the newest
-- that is not consumed. That is nearly always the same one, so the others are seldom asked about.
SELECT {{spelling.json_list(item=spelling.json_tuple(items="dag_id, length, newest, unconsumed"))}} AS sample
FROM (
  SELECT
    dag_id, length, newest,
    CASE WHEN NOT {{model/queue.is_spent(dag_id="waiting.dag_id", event_id="waiting.newest")}} THEN newest
    ELSE (
      SELECT MAX(older.asset_event_id)
      FROM asset_dag_run_queue AS older
      WHERE older.target_dag_id = waiting.dag_id AND older.asset_id + 0 = waiting.asset_id
        AND NOT {{model/queue.is_spent(dag_id="waiting.dag_id", event_id="older.asset_event_id")}}
    ) END AS unconsumed
  FROM (
    SELECT target_dag_id AS dag_id, asset_id + 0 AS asset_id, COUNT(*) AS length, MAX(asset_event_id) AS newest
    FROM {{rows}}
    -- Grouped by the column itself, each row would be looked up from the index on asset_id.
    GROUP BY target_dag_id, asset_id + 0
  ) AS waiting
) AS sampled
