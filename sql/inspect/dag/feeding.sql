-- Whether anything can send the events that the Dag :dag_id lacks. Airflow has no row for the REST API, or for
-- an outlet that is an alias or an Asset.ref. So a fault is certain only if the asset's last event shows no
-- such source, and the condition cannot be met without the asset.

-- name: producers()
WITH RECURSIVE {{inspect/condition.parts(scheduled=inspect/dag/schedule.assets())}},
sources AS (
  SELECT
    assets.*,
    (SELECT MIN(dag_id) FROM task_outlet_asset_reference WHERE asset_id = assets.asset_id) AS producer,
    (
      SELECT COUNT(*)
      FROM task_outlet_asset_reference AS outlet
      JOIN dag ON dag.dag_id = outlet.dag_id
      WHERE outlet.asset_id = assets.asset_id AND is_paused IS NOT TRUE AND is_stale IS NOT TRUE
        /* if queue_names_events */ AND is_draining IS NOT TRUE /* end queue_names_events */
    ) AS live_tasks,
    {{watchers(that="TRUE")}} AS watchers,
    {{watchers(that=is_running())}} AS live_watchers,
    {{inspect/dag/schedule.of_last_event(column="source_dag_id", asset_id="assets.asset_id")}} AS last_source,
    {{scans.first_alias(event_id=inspect/dag/schedule.of_last_event(column="id", asset_id="assets.asset_id"))}} IS NOT NULL AS is_fed_by_alias
  FROM assets
),
faults AS (
  SELECT
    sources.*,
    CASE
      WHEN queued OR twin_id IS NOT NULL THEN NULL
      WHEN route = 'alias' THEN CASE WHEN asset_id IS NULL THEN 'unused_alias' END
      WHEN asset_id IS NULL OR live_tasks + live_watchers > 0 THEN NULL
      WHEN watchers > 0 THEN 'watcher_not_running'
      WHEN producer IS NOT NULL THEN 'producer_off'
      WHEN NOT is_fed_by_alias THEN 'no_producer'
    END AS fault
  FROM sources
),
weighed AS (
  SELECT
    faults.*,
    -- Airflow drops a watcher while no Dag that it feeds is switched on.
    (:may_read_watchers AND NOT (:paused OR :stale) AND CASE fault
      WHEN 'no_producer' THEN last_event_at IS NULL
      WHEN 'producer_off' THEN last_event_at IS NULL OR (
        NOT :is_partitioned
        AND (SELECT COUNT(*) FROM task_outlet_asset_reference WHERE asset_id = faults.asset_id AND dag_id = last_source) > 0
      )
      WHEN 'watcher_not_running' THEN :may_read_triggers AND last_source IS NULL
    END) IS TRUE AS is_dry
  FROM faults
),
{{inspect/condition.circuit(queued="SELECT route, via, name, uri FROM weighed WHERE NOT is_dry")}},
verdict AS (
  SELECT {{inspect/condition.is_unmet()}} OR NOT EXISTS (SELECT 1 FROM weighed WHERE NOT is_dry) AS is_starved
)
SELECT
  {{finding(fault="no_producer")}},
  {{first(column="name", fault="no_producer")}} AS unproduced_asset,
  {{finding(fault="producer_off")}},
  {{first(column="name", fault="producer_off")}} AS abandoned_asset,
  {{first(column="producer", fault="producer_off")}} AS idle_producer,
  {{finding(fault="watcher_not_running")}},
  {{first(column="name", fault="watcher_not_running")}} AS unwatched_asset,
  {{finding(fault="unused_alias")}},
  {{first(column="via", fault="unused_alias")}} AS empty_alias
FROM (
  SELECT weighed.*, is_starved, ROW_NUMBER() OVER (PARTITION BY fault ORDER BY is_dry DESC, name, via) AS place
  FROM weighed CROSS JOIN verdict
) AS ranked
WHERE place = 1 AND NOT :is_met

-- name: stopped_producer()
-- A task whose asset or alias has had no event since its Dag's last finished run began, however the task ended there.
/* if may_read_tasks */
SELECT task.state <> 'success' AS may_be_producer_stopped, task.state = 'success' AS may_be_producer_silent,
  starved_asset, task.dag_id AS stopped_dag, task.task_id AS stopped_task, task.run_id AS stopped_run, REPLACE(task.state, '_', ' ') AS stopped_state
FROM (
  SELECT feeder.*,
    -- Without + 0, the search could walk back through every Dag's runs.
    (SELECT MAX(id + 0) FROM dag_run WHERE dag_id = feeder.dag_id AND state IN ('success', 'failed')) AS last_run_id
  FROM (
    SELECT assets.name AS starved_asset, route <> 'alias' AS is_its_route, outlet.dag_id, outlet.task_id,
      {{inspect/dag/schedule.of_last_event(column="timestamp", asset_id="assets.asset_id")}} AS last_event_at
    FROM ({{inspect/dag/schedule.assets()}}) AS assets
    JOIN task_outlet_asset_reference AS outlet ON outlet.asset_id = assets.asset_id
    WHERE NOT queued
    UNION ALL
    -- Airflow has no row for an outlet that is an alias, so its last event names the task.
    SELECT asset_alias.name, TRUE, e.source_dag_id, e.source_task_id, e.timestamp
    FROM ({{model/subscriptions.to_aliases(which_dags="dag_id = :dag_id")}}) AS by_alias
    JOIN asset_alias ON asset_alias.id = by_alias.alias_id
    {{scans.join_in_this_order()}} asset_event AS e ON e.id = {{scans.nth_newest_of_alias(alias_id="by_alias.alias_id", offset="0")}}
  ) AS feeder
  WHERE NOT :is_met
  LIMIT 100
) AS producer
JOIN dag_run AS run ON run.id = producer.last_run_id
JOIN task_instance AS task ON task.dag_id = run.dag_id AND task.run_id = run.run_id AND task.task_id = producer.task_id
WHERE (task.state IN ('failed', 'skipped', 'upstream_failed') OR (task.state = 'success' AND is_its_route))
  AND (last_event_at >= COALESCE(run.start_date, run.run_after)) IS NOT TRUE
ORDER BY task.state = 'success', starved_asset, stopped_dag, stopped_task, stopped_state
LIMIT 1
/* end may_read_tasks */

-- name: finding(fault)
COUNT(CASE WHEN fault = '{{fault}}' AND is_dry AND is_starved THEN 1 END) > 0 AS {{fault}},
COUNT(CASE WHEN fault = '{{fault}}' THEN 1 END) > 0 AS may_be_{{fault}}

-- name: first(column, fault)
MIN(CASE WHEN fault = '{{fault}}' THEN {{column}} END)

-- name: watchers(that)
-- How many the row of `assets` is seen to have.
/* if may_read_watchers */
(
  SELECT COUNT(*)
  FROM /* if has_named_watchers */ asset_watcher /* else has_named_watchers */ asset_trigger /* end has_named_watchers */ AS watcher
  WHERE watcher.asset_id = assets.asset_id AND {{that}}
)
/* else may_read_watchers */ 0 /* end may_read_watchers */

-- name: is_running()
-- Whether a live triggerer is seen to have the trigger of `watcher`.
/* if may_read_triggers */
EXISTS (
  SELECT 1
  FROM /* if is_mysql */ `trigger` /* else is_mysql */ "trigger" /* end is_mysql */ AS assigned
  JOIN job ON job.id = assigned.triggerer_id
  WHERE assigned.id = watcher.trigger_id AND {{inspect/dag/sight.is_alive(seconds=inspect/dag/sight.longest_silence())}}
)
/* else may_read_triggers */ FALSE /* end may_read_triggers */
