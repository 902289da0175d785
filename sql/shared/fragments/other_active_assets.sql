-- Assets outside `assets` that are worth searching. They come from the events, not from asset or
-- asset_alias_asset, because events outlive a deleted asset.
{{> fragments/newest_events}}
SELECT asset_id
FROM newest
WHERE timestamp >= {{lower_bound}}
  AND asset_id NOT IN (
    {{assets}}
  )
