-- What a change of a Dag's schedule since its last run means for the events beyond its mark, which lists the assets of that time.

-- name: left_behind(which_dags)
-- (dag_id, id, timestamp) of the events that were owed when their asset left the schedule: from the mark up to the Dag's
-- next version. Airflow deletes their queue rows. It ends in its WHERE clause.
SELECT e.dag_id, e.id, e.timestamp
FROM (
  {{scans.events_in(ranges=dropped_assets(which_dags))}}
) AS e
WHERE NOT {{model/subscriptions.came_by_alias(dag_id="e.dag_id", event_id="e.id")}}

-- name: dropped_assets(which_dags)
-- A Dag whose file is broken has no schedule rows, but may come back.
SELECT dags.dag_id, listed.value AS asset_id, mark.event_at AS since,
  {{redefined_at(dag_id="dags.dag_id")}} AS until
FROM (
  SELECT dag_id, NOT {{spelling.has_member(json="asset_expression", path="asset")}} AS has_no_asset,
    NOT {{spelling.has_member(json="asset_expression", path="asset_ref.name")}} AS has_no_name, NOT {{spelling.has_member(json="asset_expression", path="asset_ref.uri")}} AS has_no_uri
  FROM dag
  WHERE {{which_dags}} AND is_stale IS NOT TRUE AND has_import_errors IS NOT TRUE
  LIMIT {{spelling.highest_id()}} -- So that the condition is read once for a Dag, and not for each of its assets.
) AS dags
{{scans.join_in_this_order()}} asset_link_mark AS mark ON mark.dag_id = dags.dag_id
{{spelling.join_numbers(array="mark.asset_ids")}}
WHERE (has_no_asset OR (SELECT 1 FROM dag_schedule_asset_reference WHERE dag_id = dags.dag_id AND asset_id = listed.value) IS NULL)
  AND NOT EXISTS (
    SELECT 1 FROM asset
    WHERE asset.id = listed.value AND (
      (has_no_name IS NOT TRUE AND asset.name IN (SELECT name FROM dag_schedule_asset_name_reference WHERE dag_id = dags.dag_id))
      OR (has_no_uri IS NOT TRUE AND asset.uri IN (SELECT uri FROM dag_schedule_asset_uri_reference WHERE dag_id = dags.dag_id))
    )
  )

-- name: still_waiting(dag_id)
-- Those of them that no run has, and that have no exception yet.
{{left_behind(which_dags="dag_id = {{dag_id}}")}}
  AND {{model/mark.state(dag_id, event_id="e.id", event_at="e.timestamp")}} = 'waiting' AND NOT {{model/runs.is_consumed(dag_id)}}

-- name: redefined_at(dag_id)
-- The first time after the row `mark` moved. The schedule cannot have changed before then.
(SELECT MIN(created_at) FROM dag_version WHERE dag_id = {{dag_id}} AND created_at > mark.linked_at)

-- name: last_gain_at(dag_id)
-- When the Dag last got a schedule row, if it has been redefined since the row `mark` moved. Otherwise NULL.
CASE WHEN mark.asset_ids IS NOT NULL AND {{model/mark.is_redefined(dag_id)}} THEN (
  SELECT MAX(created_at) FROM ({{model/subscriptions.schedule_rows(which_dags="dag_id = {{dag_id}}")}}) AS schedule_row
) END

-- name: earliest_gain_at(dag_id)
-- NULL if a schedule row is older than the row `mark`, so that the others say when they were gained. Otherwise a broken file
-- may have made them all anew, and this is the earliest time at which the Dag can have gained one.
CASE
  WHEN {{model/subscriptions.oldest_row_at(dag_id)}} <= mark.linked_at THEN NULL
  WHEN mark.asset_ids = '[]' THEN {{model/subscriptions.since(dag_id)}}
  ELSE {{redefined_at(dag_id)}}
END

-- name: is_from_before_the_gain(dag_id, earliest_gain_at)
-- Whether the event `e` came before the Dag gained each route by which it comes. Without catchup, the Dag is not owed it.
-- Where the rows leave a doubt, the answer is no.
(
  (
    SELECT 1
    FROM (
      SELECT way.asset_id, way.created_at,
        way.created_at <= mark.linked_at OR {{scans.is_in(value="way.asset_id", set=assets_on_the_mark(dag_id))}}
          -- It may have had the asset through an alias.
          OR EXISTS (SELECT 1 FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}} AND asset_id = way.asset_id AND created_at < way.created_at)
          AS is_old
      FROM ({{model/subscriptions.to_assets(which_dags="dag_id = {{dag_id}}", dag_id)}}) AS way
      CROSS JOIN asset_link_mark AS mark
      WHERE mark.dag_id = {{dag_id}}
      LIMIT {{spelling.highest_id()}} -- Or it is worked out again for each event.
    ) AS way
    WHERE way.asset_id = e.asset_id AND (way.is_old OR way.created_at < e.timestamp OR {{earliest_gain_at}} < e.timestamp)
    LIMIT 1
  ) IS NULL
  AND NOT {{model/subscriptions.came_by_alias_that(dag_id, event_id="e.id", condition=may_have_had_the_alias(dag_id, earliest_gain_at))}}
)

-- name: assets_on_the_mark(dag_id)
SELECT listed.value FROM asset_link_mark AS its_mark {{spelling.join_numbers(array="its_mark.asset_ids")}} WHERE its_mark.dag_id = {{dag_id}}

-- name: may_have_had_the_alias(dag_id, earliest_gain_at)
-- Of the row `by_alias`, when the event `e` came. The mark lists no aliases.
(
  by_alias.created_at < e.timestamp OR {{times.typed(time=earliest_gain_at)}} IS NOT NULL
  OR by_alias.created_at <= {{model/mark.of_dag(dag_id, column="linked_at")}}
)
