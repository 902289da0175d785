-- Where to look for a Dag's alias events. A wider span would give the same events, more slowly.

-- name: ids(dag_id, lower_bound, upper_bound)
-- The ids between which to read the Dag's aliases, which have no index on time. The ids that any
-- events have between the bounds say where to look, unless reading the aliases whole is cheaper.
WITH glance AS (
  SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) = 50000 AS cut_short
  FROM (
    {{scans.all_events(lower_bound, upper_bound, at_most="50000", if=scans.aliases_exceed(dag_id, events="200"))}}
  ) AS bounded
),
whole_window AS (
  SELECT MIN(id) AS first_id, MAX(id) AS last_id
  FROM (
    {{scans.all_events(lower_bound, upper_bound, at_most=rules/common.highest_id(), if=both_are_long(dag_id))}}
  ) AS bounded
)
SELECT
  COALESCE(CASE WHEN cut_short THEN whole_window.first_id ELSE glance.first_id END, 0) AS first_id,
  CASE
    WHEN cut_short THEN COALESCE(whole_window.last_id, {{rules/common.highest_id()}})
    WHEN glance.last_id IS NOT NULL THEN glance.last_id
    WHEN NOT {{scans.aliases_exceed(dag_id, events="200")}} THEN {{rules/common.highest_id()}}
  END AS last_id
FROM glance CROSS JOIN whole_window

-- name: both_are_long(dag_id)
(SELECT CASE WHEN cut_short THEN {{scans.aliases_exceed(dag_id, events="20000")}} END FROM glance)
