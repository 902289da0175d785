-- name: check()
-- What the upgrade to 3.4 would do.
/* if queue_names_events */ /* else queue_names_events */
WITH {{inspect/unlinked.since_ever(
  which_dags=inspect/survey.asked_for(dag_id="dag_id"),
  which_events="({{inspect/audit/common.has_catchup()}} OR {{inspect/unlinked.after_subscribing()}})")}},
foreseen AS (
  SELECT
    judged.*,
    CASE
      -- With catchup, 3.4 takes every event that no run has, however old.
      WHEN {{inspect/audit/common.has_catchup()}} AND route <> 'reference'
        THEN CASE WHEN is_dismissed OR (is_passed AND NOT is_certain) THEN 'repeated_by_upgrade' END
      -- Airflow's migration queues the events of assets that have a row, up to the Dag's latest row.
      WHEN queued_until IS NOT NULL AND NOT is_passed
        AND timestamp <= (SELECT MAX(created_at) FROM asset_dag_run_queue WHERE target_dag_id = judged.dag_id)
        THEN NULL
      WHEN out_of_reach IS NULL AND NOT is_dismissed AND is_allowed IS NOT FALSE THEN 'dropped_by_upgrade'
    END AS fate
  FROM judged
  WHERE NOT is_partitioned AND {{inspect/audit/common.in_span(time="timestamp")}}
),
flagged AS (
  SELECT
    fate AS kind, dag_id, fate = 'dropped_by_upgrade' AND {{inspect/requeue.is_due()}} AS certain, cause,
    '' AS subject, timestamp AS happened_at, event_id, NULL AS dag_run_id
  FROM foreseen
  WHERE fate IS NOT NULL
  /* if has_record */
  UNION ALL
  -- Airflow's own rule does not ask the record.
  SELECT DISTINCT 'repeated_by_upgrade', dag_id, FALSE, NULL, '', e.timestamp, e.id, NULL
  FROM delivered
  JOIN asset_event AS e ON e.id = delivered.id
  WHERE {{inspect/audit/common.has_catchup()}} AND {{inspect/audit/common.in_span(time="e.timestamp")}}
    AND NOT {{scans.consumed(dag_id="delivered.dag_id", event_id="e.id")}}
  /* end has_record */
)
{{inspect/audit/common.summary()}}
/* end queue_names_events */
