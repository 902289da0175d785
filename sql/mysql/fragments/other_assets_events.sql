-- (id, timestamp) of the events between the bounds that are on none of `assets`. MySQL steps from
-- asset to asset by itself, so it needs no recursive query.
SELECT /*+ NO_MERGE(bounded) NO_DERIVED_CONDITION_PUSHDOWN(bounded) */ bounded.id, bounded.timestamp
FROM (
  -- A skip scan works on a lone table only, so this is kept apart from the query around it.
  SELECT /*+ SKIP_SCAN(e idx_asset_id_timestamp) */ e.id, e.asset_id, e.timestamp
  FROM asset_event AS e
  WHERE e.timestamp > {{lower_bound}} AND e.timestamp <= {{upper_bound}}
) AS bounded
WHERE bounded.asset_id NOT IN (
  {{assets}}
)
