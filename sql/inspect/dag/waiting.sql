-- The events that wait for the Dag :dag_id, and why some that came after its last run have started nothing.
-- Older ones are the audit's business, so the cost here does not follow the history.

-- name: events(most_events)
-- Common table expressions that end in `waiting`. Its `held_by` is NULL for events that the queue stands for.
ahead AS (
  {{model/outlook.ahead(dag_id=":dag_id", outlook=":outlook", most_events)}}
  {{inspect/outlook.queued(most_events)}}
  {{inspect/outlook.catchups_backlog(most_events)}}
),
dags AS (
  SELECT
    dag_id,
    /* if is_gated */
    (SELECT MAX(run_after) FROM dag_run WHERE dag_id = :dag_id AND run_type IN ('scheduled', 'asset_triggered'))
    /* else is_gated */
    {{scans.previous_run(dag_id=":dag_id", run_after=times.end_of_time())}}
    /* end is_gated */ AS last_run,
    {{model/requeuing.next_run_after(dag_id=":dag_id", queue_names_events=":queue_names_events")}} AS next_run_after
  FROM dag
  WHERE dag_id = :dag_id
  LIMIT 1 -- Or each column is worked out again wherever it is named.
),
facts AS (
  SELECT e.id, e.asset_id, e.timestamp, {{inspect/outlook.fate()}} AS fate
  FROM {{scans.events_of(ids="SELECT DISTINCT id FROM ahead")}}
  WHERE {{times.before_deadline(column="e.id")}}
  LIMIT {{most_events}}
),
waiting AS (
  SELECT asset_id, held_by, COUNT(since) AS events, MIN(since) AS since
  FROM (
    SELECT e.asset_id, CASE WHEN fate = 'waiting' THEN e.timestamp END AS since, CASE
      WHEN e.timestamp <= last_run OR fate IN ('dismissed', 'running', 'failed', 'processed') THEN NULL
      WHEN fate IS NULL AND NOT {{model/subscriptions.was_subscribed(dag_id=":dag_id")}} THEN NULL
      WHEN fate = 'waiting' AND (:is_partitioned OR {{is_queued()}} OR e.timestamp <= next_run_after) THEN NULL
      ELSE COALESCE(
        NULLIF({{inspect/inferred/causes.cause(route="NULL", is_partitioned=":is_partitioned", end_of_airflow_2="NULL", by_window="FALSE")}}, 'upgrade'),
        'not_queued'
      )
    END AS held_by
    FROM facts AS e
    CROSS JOIN dags
  ) AS sorted
  GROUP BY asset_id, held_by
)

-- name: is_queued()
/* if queue_names_events */ {{model/releases.queued(dag_id=":dag_id", event_id="e.id")}}
/* else queue_names_events */ EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = :dag_id AND asset_id = e.asset_id)
/* end queue_names_events */
