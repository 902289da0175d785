-- name: check()
-- What the upgrade to 3.4 would do.
/* if queue_names_events */ /* else queue_names_events */
WITH {{inspect/inferred/unlinked.since_ever(
  which_dags=inspect/survey.asked_for(dag_id="dag_id"),
  which_events="({{inspect/audit/common.has_catchup()}} OR {{inspect/inferred/unlinked.after_subscribing()}})")}},
foreseen AS (
  SELECT
    judged.*,
    CASE
      -- With catchup, 3.4 takes every event that no run has, however old.
      WHEN {{inspect/audit/common.has_catchup()}} AND route <> 'reference'
        THEN CASE WHEN is_dismissed OR (is_behind_last_run AND NOT is_certain) THEN 'repeated_by_upgrade' END
      -- A scheduler with the plugin queues these once it is back.
      WHEN :unconsumed AND state = 'owed' THEN NULL
      -- Airflow's migration queues the events of assets that have a row, up to the Dag's latest row.
      WHEN queued_until IS NOT NULL AND NOT is_behind_last_run
        AND timestamp <= (SELECT MAX(created_at) FROM asset_dag_run_queue WHERE target_dag_id = judged.dag_id)
        THEN NULL
      WHEN out_of_reach IS NULL AND NOT needs_requeuing AND NOT is_dismissed AND is_allowed IS NOT FALSE THEN 'dropped_by_upgrade'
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
  SELECT 'repeated_by_upgrade', dag_id, FALSE, NULL, '', timestamp, event_id, NULL
  FROM with_state
  WHERE {{model/mark.was_delivered(state="state")}}
    AND {{inspect/audit/common.has_catchup()}} AND {{inspect/audit/common.in_span(time="timestamp")}}
  /* end has_record */
)
{{inspect/audit/common.summary()}}
/* end queue_names_events */
