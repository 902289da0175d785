-- Airflow 3.4 queues nothing for a paused Dag, and keeps no record of the pause. Two of our tables hold ranges of events:
-- asset_link_seen_pause says when a Dag was paused, and asset_link_pause which of the events behind its mark no run has had.

-- name: could_hold_back(dag_id)
-- Whether Airflow would have queued the event `e` for the Dag, but for a pause.
NOT {{model/releases.is_partitioned(dag_id)}} AND {{model/releases.of_event(column="partition_key")}} IS NULL

-- name: was_seen(dag_id, event_id)
-- Whether the sweep saw the Dag paused when the event came.
((
  SELECT seen_pause.last_id FROM asset_link_seen_pause AS seen_pause
  WHERE seen_pause.dag_id = {{dag_id}} AND seen_pause.first_id <= {{event_id}}
  ORDER BY seen_pause.first_id DESC
  LIMIT 1
) >= {{event_id}}) IS TRUE

-- name: unwatched_up_to()
-- NULL if the sweep has never watched for pauses.
(SELECT last_id FROM asset_link_seen_pause WHERE dag_id = '' AND first_id = 0)

-- name: would_be_seen(event_id)
-- Whether the sweep was watching for pauses when the event came.
({{event_id}} > {{unwatched_up_to()}} AND {{event_id}} <= (SELECT swept_id FROM asset_link_progress)) IS TRUE

-- name: has_event(dag_id, event_id, event_at)
-- Whether a row of asset_link_pause stands for the event.
((
  SELECT 1
  FROM asset_link_pause AS pause
  WHERE pause.dag_id = {{dag_id}} AND CASE
    WHEN (
      SELECT 1 FROM (SELECT 1 AS one) AS one {{spelling.join_numbers(array="pause.asset_ids")}}
      WHERE listed.value = (SELECT its.asset_id FROM asset_event AS its WHERE its.id = {{event_id}})
      LIMIT 1
    ) = 1 THEN {{event_at}} > pause.after_at AND {{event_at}} <= pause.last_at
    WHEN {{event_id}} > pause.after_id AND {{event_id}} <= pause.last_id
    THEN {{model/subscriptions.came_by_alias_that(dag_id, event_id, condition="by_alias.created_at < {{event_at}}")}}
  END
  LIMIT 1
) IS NOT NULL)

-- name: on_assets(dag_id)
-- (id, timestamp) of the events of the Dag's pauses that are on its assets, and of any at the time at which one starts.
SELECT id, timestamp FROM ({{scans.events_in(ranges=asset_ranges(dag_id))}}) AS paused

-- name: asset_ranges(dag_id)
SELECT listed.value AS asset_id, pause.after_at AS since, pause.last_at AS until
FROM asset_link_pause AS pause
{{spelling.join_numbers(array="pause.asset_ids")}}
WHERE pause.dag_id = {{dag_id}}

-- name: through_aliases(dag_id)
-- (id, timestamp) of those that came through its aliases.
SELECT e.id, e.timestamp
FROM {{scans.events_of(ids=scans.alias_events(
  dag_id, span="SELECT after_id + 1 AS first_id, last_id FROM asset_link_pause WHERE dag_id = {{dag_id}}"))}}
