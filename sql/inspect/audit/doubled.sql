-- name: check()
-- doubled: events that several runs of one Dag have. Runs of different partitions may share an event.
WITH shared_events AS (
  -- One pass over the index on event_id leaves little to sort.
  SELECT event_id
  FROM dagrun_asset_event
  WHERE {{scans.in_time(column="event_id")}}
  GROUP BY event_id
  HAVING COUNT(*) > 1
),
repeated AS (
  SELECT run.dag_id, link.event_id
  FROM shared_events
  JOIN dagrun_asset_event AS link ON link.event_id = shared_events.event_id
  JOIN dag_run AS run ON run.id = link.dag_run_id
  WHERE {{inspect/survey.asked_for(dag_id="run.dag_id")}} AND {{scans.in_time(column="link.event_id")}}
  GROUP BY run.dag_id, link.event_id
  HAVING COUNT(*) > 1
),
holders AS (
  SELECT
    repeated.dag_id,
    repeated.event_id,
    link.dag_run_id,
    CASE WHEN {{inspect/causes.made_by_airflow_2(run_id="run.run_id")}} THEN 1 ELSE 0 END AS from_airflow_2,
    {{rules/releases.later_column(table="dag_run", column="partition_key", key="id", value="link.dag_run_id", otherwise="NULL")}} AS run_partition
  FROM repeated
  JOIN dagrun_asset_event AS link ON link.event_id = repeated.event_id
  JOIN dag_run AS run ON run.id = link.dag_run_id AND run.dag_id = repeated.dag_id
),
flagged AS (
  SELECT
    'doubled' AS kind, twice.dag_id, TRUE AS certain,
    CASE WHEN MAX(from_airflow_2) = 1 THEN 'major_upgrade' END AS cause,
    '' AS subject,
    e.timestamp AS happened_at, twice.event_id, MAX(twice.dag_run_id) AS dag_run_id
  FROM (
    SELECT dag_id, event_id, MAX(dag_run_id) AS dag_run_id, MAX(from_airflow_2) AS from_airflow_2
    FROM holders
    GROUP BY dag_id, event_id, run_partition
    HAVING COUNT(*) > 1
  ) AS twice
  JOIN asset_event AS e ON e.id = twice.event_id
  WHERE {{inspect/audit/common.in_span(time="e.timestamp")}}
  GROUP BY twice.dag_id, twice.event_id, e.timestamp
)
{{inspect/audit/common.summary()}}
