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
    WHERE {{> fragments/is_event column="emitted.event_id" event_id="recent.id"}}
      AND emitted.alias_id IN (SELECT alias_id FROM dag_schedule_asset_alias_reference WHERE dag_id = {{dag_id}})
    ORDER BY emitted.event_id
    LIMIT 1
  ) IS NOT NULL
