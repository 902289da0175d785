-- name: check()
-- doubled: events that several runs of one Dag have, or had, unasked. Runs of different partitions may share an event.
WITH {{doubles()}},
flagged AS (
  SELECT
    'doubled' AS kind, dag_id, TRUE AS certain, CASE WHEN from_airflow_2 = 1 THEN 'major_upgrade' END AS cause, '' AS subject,
    timestamp AS happened_at, event_id, dag_run_id
  FROM doubles
  WHERE {{inspect/audit/common.in_span(time="timestamp")}}
    /* if has_record */
    AND NOT {{model/mark.is_dismissed(dag_id="doubles.dag_id", event_id="doubles.event_id", event_at="doubles.timestamp")}}
    /* end has_record */
)
{{inspect/audit/common.summary()}}

-- name: doubles()
-- Common table expressions that end in `doubles`.
shared_events AS (
  -- One pass over the index on event_id leaves little to sort.
  SELECT event_id
  FROM dagrun_asset_event
  WHERE {{times.before_deadline(column="event_id")}}
  GROUP BY event_id
  HAVING COUNT(*) > 1
),
repeated AS (
  SELECT run.dag_id, link.event_id
  FROM shared_events
  JOIN dagrun_asset_event AS link ON link.event_id = shared_events.event_id
  JOIN dag_run AS run ON run.id = link.dag_run_id
  WHERE {{inspect/survey.asked_for(dag_id="run.dag_id")}} AND {{times.before_deadline(column="link.event_id")}}
  GROUP BY run.dag_id, link.event_id
  HAVING COUNT(*) > 1
),
holders AS (
  SELECT
    repeated.dag_id,
    repeated.event_id,
    link.dag_run_id,
    CASE WHEN {{inspect/inferred/causes.made_by_airflow_2(run_id="run.run_id")}} THEN 1 ELSE 0 END AS from_airflow_2,
    {{model/releases.later_column(table="dag_run", column="partition_key", key="id", value="link.dag_run_id", otherwise="NULL")}} AS run_partition
  FROM repeated
  JOIN dagrun_asset_event AS link ON link.event_id = repeated.event_id
  JOIN dag_run AS run ON run.id = link.dag_run_id AND run.dag_id = repeated.dag_id
),
doubles AS (
  SELECT twice.dag_id, twice.event_id, e.timestamp, MAX(twice.dag_run_id) AS dag_run_id, MAX(from_airflow_2) AS from_airflow_2
  FROM (
    SELECT dag_id, event_id, MAX(dag_run_id) AS dag_run_id, MAX(from_airflow_2) AS from_airflow_2
    FROM holders
    GROUP BY dag_id, event_id, run_partition
    HAVING COUNT(*) > 1
    /* if has_record */
    UNION ALL
    SELECT dags.dag_id, event_id, dag_run_id, 0
    FROM (SELECT dag_id FROM dag WHERE {{inspect/survey.asked_for(dag_id="dag_id")}}) AS dags
    {{scans.join_in_this_order()}} asset_link_exception AS noted ON noted.dag_id = dags.dag_id AND noted.state = 'doubled'
    WHERE event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)
    /* end has_record */
  ) AS twice
  JOIN asset_event AS e ON e.id = twice.event_id
  /* if has_record */
  WHERE {{model/mark.exception(
    dag_id="twice.dag_id", event_id="e.id", event_at="e.timestamp", column="again_at IS NOT NULL AND state <> 'doubled'")}} IS NOT TRUE
  /* end has_record */
  GROUP BY twice.dag_id, twice.event_id, e.timestamp
)
