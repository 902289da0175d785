-- (id, timestamp) of the events between the bounds that are on none of `assets`.
{{> fragments/asset_events asset_ids="{{> fragments/other_assets}}"}}
