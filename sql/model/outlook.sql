-- What a Dag's next runs will take, for whoever only reads. A link first brings the mark up to date, and a reader cannot,
-- so it works out the Dag's outlook: the mark as the next link will find it, and a few facts about the Dag.
--
-- A parameter named `outlook` is the common prefix of the names that hold one, such as v_outlook or :outlook.
-- It serves wherever a `mark` is asked for.

-- name: variables(outlook)
{{outlook}}_since, {{outlook}}_event_at, {{outlook}}_last_gain_at, {{outlook}}_earliest_gain_at time;
{{outlook}}_event_id, {{outlook}}_alias_event_id integer;
{{outlook}}_assets, {{outlook}}_alias_assets text;
{{outlook}}_has_aliases, {{outlook}}_has_mark, {{outlook}}_is_partitioned boolean;
{{outlook}}_has_catchup, {{outlook}}_is_by_mark, {{outlook}}_is_by_queue boolean;

-- name: fields(outlook)
{{outlook}}_since, {{outlook}}_event_at, {{outlook}}_last_gain_at, {{outlook}}_earliest_gain_at,
{{outlook}}_event_id, {{outlook}}_alias_event_id, {{outlook}}_assets, {{outlook}}_alias_assets, {{outlook}}_has_aliases, {{outlook}}_has_mark, {{outlook}}_is_partitioned,
{{outlook}}_has_catchup, {{outlook}}_is_by_mark, {{outlook}}_is_by_queue

-- name: of_dag(dag_id, dag_run_id, catchup, is_by_mark, is_by_queue)
-- Those fields, for the run `dag_run_id`, or for the next one if that is 0. `is_by_mark` says that the schedulers keep the mark,
-- and `is_by_queue` that the queue names events. Where the mark is not kept, it counts only if it is later than the last run.
SELECT
  since,
  CASE WHEN mark_at >= since THEN mark_at ELSE since END AS event_at,
  last_gain_at,
  /* if may_read_changes */
  CASE WHEN last_gain_at IS NOT NULL THEN {{model/mark.of_dag(dag_id, column=model/schedule_changes.earliest_gain_at(dag_id))}} END
  /* else may_read_changes */ last_gain_at /* end may_read_changes */ AS earliest_gain_at,
  CASE WHEN mark_at >= since THEN mark_id ELSE {{spelling.highest_id()}} END AS event_id,
  COALESCE(alias_mark_id, 0) AS alias_event_id,
  -- A Dag whose file is broken has no schedule rows, but may come back.
  CASE WHEN assets = '[]' AND is_broken THEN COALESCE(mark_assets, assets) ELSE assets END AS assets,
  (SELECT {{spelling.json_list(item="asset_id")}} FROM ({{model/subscriptions.assets_of_aliases(dag_id)}}) AS resolved) AS alias_assets,
  {{model/subscriptions.condition_has(dag_id, kind="alias")}} AS has_aliases,
  {{is_by_mark}} AND mark_at IS NOT NULL AS has_mark,
  {{model/releases.is_partitioned(dag_id)}} AS is_partitioned,
  {{catchup}} AS has_catchup,
  {{is_by_mark}} AS is_by_mark,
  {{is_by_queue}} AS is_by_queue
FROM (
  SELECT kept.mark_at, kept.mark_id, kept.alias_mark_id, kept.mark_assets, kept.last_gain_at,
    COALESCE(CASE WHEN {{is_by_mark}} THEN kept.since END, {{model/mark.start(dag_id, run_after=run_after(dag_run_id), catchup)}}) AS since,
    (SELECT {{spelling.json_list(item="asset_id")}} FROM ({{model/subscriptions.assets(dag_id)}}) AS own) AS assets,
    (SELECT is_stale AND has_import_errors FROM dag WHERE dag_id = {{dag_id}}) IS TRUE AS is_broken
  FROM (SELECT 1 AS one) AS one
  LEFT JOIN (
    /* if has_record */
    SELECT since, event_at AS mark_at, event_id AS mark_id, alias_event_id AS alias_mark_id, asset_ids AS mark_assets,
      /* if may_read_versions */ CASE WHEN {{is_by_mark}} AND NOT {{catchup}} THEN {{model/schedule_changes.last_gain_at(dag_id)}} END
      /* else may_read_versions */ {{times.no_time()}} /* end may_read_versions */ AS last_gain_at
    FROM asset_link_mark AS mark
    WHERE mark.dag_id = {{dag_id}}
      /* if may_read_versions */ AND NOT {{model/mark.is_of_a_deleted_dag(dag_id, other_than=dag_run_id)}} /* end may_read_versions */
    /* else has_record */
    SELECT {{times.no_time()}} AS since, {{times.no_time()}} AS mark_at, 0 AS mark_id, 0 AS alias_mark_id, '[]' AS mark_assets,
      {{times.no_time()}} AS last_gain_at
    /* end has_record */
  ) AS kept ON TRUE
  LIMIT 1 -- Or each column is worked out again wherever it is named.
) AS found

-- name: run_after(dag_run_id)
COALESCE({{model/runs.run_after(dag_run_id)}}, {{times.end_of_time()}})

-- name: ahead(dag_id, outlook, most_events)
-- Ids among which is every event that the Dag is owed. It looks at so many of each kind, and may name an event twice.
SELECT id FROM ({{model/owed.on_assets(mark=outlook, until=times.end_of_time())}} LIMIT {{most_events}}) AS on_assets
UNION ALL
SELECT id
FROM (
  {{scans.next_alias_events(
    dag_id, after_id="CASE WHEN {{outlook}}_has_mark THEN {{outlook}}_alias_event_id ELSE 2147483647 END", most_events)}}
) AS through_aliases
UNION ALL
-- With no mark, only time says where to look.
SELECT id FROM (SELECT id FROM ({{scans.events_in(ranges=alias_ranges(outlook))}}) AS e WHERE timestamp > since LIMIT {{most_events}}) AS on_aliases_assets
/* if has_record */
UNION ALL
SELECT id FROM ({{model/owed.exceptions(dag_id, condition="TRUE")}} LIMIT {{most_events}}) AS owed
UNION ALL
SELECT e.id {{model/owed.unswept_late_events(dag_id, mark=outlook)}}
/* end has_record */

-- name: alias_ranges(outlook)
SELECT id AS asset_id, {{times.typed(time="{{outlook}}_since")}} AS since, {{times.end_of_time()}} AS until
FROM ({{spelling.numbers(array="{{outlook}}_alias_assets")}}) AS assets
WHERE NOT {{outlook}}_has_mark

-- name: is_owed(dag_id, outlook, is_allowed)
-- Whether the rule of model/owed takes the event `e`. `is_allowed` is the team filter's answer.
CASE
  /* if has_record */
  WHEN {{model/mark.exception(dag_id, event_id="e.id", event_at="e.timestamp", column="state")}} IS NOT NULL THEN
    {{model/mark.exception(dag_id, event_id="e.id", event_at="e.timestamp", column=model/owed.is_due(dag_id))}}
    AND {{model/subscriptions.has_its_asset()}} AND ({{outlook}}_is_by_mark OR e.timestamp > {{outlook}}_since)
  /* end has_record */
  WHEN e.timestamp <= {{outlook}}_since OR {{model/runs.is_consumed(dag_id)}} OR NOT {{reaches(dag_id, outlook)}} THEN FALSE
  /* if has_record */
  WHEN {{model/owed.is_late(mark=outlook, came_by_alias="TRUE")}} THEN {{outlook}}_is_by_mark AND (
    e.id > (SELECT swept_id FROM asset_link_progress) OR EXISTS (SELECT 1 FROM asset_link_gap WHERE e.id BETWEEN first_id AND last_id)
  )
  /* end has_record */
  ELSE NOT {{is_from_before_the_gain(dag_id, outlook)}}
END IS TRUE
AND {{model/teams.let_default_rule_link(dag_id, event_id="e.id", is_allowed)}} IS TRUE

-- name: reaches(dag_id, outlook)
-- Of the event `e`.
(
  {{scans.is_in(value="e.asset_id", set=spelling.numbers(array="{{outlook}}_assets"))}}
  OR {{model/subscriptions.came_by_alias(dag_id, event_id="e.id")}}
)

-- name: is_from_before_the_gain(dag_id, outlook)
/* if has_gained */
CASE WHEN e.timestamp <= {{outlook}}_last_gain_at
  THEN {{model/schedule_changes.is_from_before_the_gain(dag_id, earliest_gain_at="{{outlook}}_earliest_gain_at")}}
  ELSE FALSE
END
/* else has_gained */ FALSE /* end has_gained */
