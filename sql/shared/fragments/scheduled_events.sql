-- (id, timestamp) of the events between the bounds that are on one of `assets` or came through one
-- of the Dag's aliases. The second arm leaves out `assets`, so nothing needs de-duplicating.
{{> fragments/asset_events asset_ids="{{assets}}"}}
UNION ALL
SELECT recent.id, recent.timestamp
FROM (
  {{> fragments/other_assets_events}}
) AS recent
WHERE {{> fragments/has_alias}}
  -- A scalar subquery stays a probe. EXISTS could become a join over the alias's whole history.
  AND (
    SELECT 1
    FROM asset_alias_asset_event AS emitted
    JOIN dag_schedule_asset_alias_reference AS reference ON reference.alias_id = emitted.alias_id
    WHERE emitted.event_id = recent.id AND reference.dag_id = {{dag_id}}
    LIMIT 1
  ) IS NOT NULL
