-- What only steers a planner, on every engine. None of it changes an answer.

-- name: alias_span(dag_id, lower_bound, upper_bound)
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
    {{scans.all_events(lower_bound, upper_bound, at_most=spelling.highest_id(), if=both_are_long(dag_id))}}
  ) AS bounded
)
SELECT
  COALESCE(CASE WHEN cut_short THEN whole_window.first_id ELSE glance.first_id END, 0) AS first_id,
  CASE
    WHEN cut_short THEN COALESCE(whole_window.last_id, {{spelling.highest_id()}})
    WHEN glance.last_id IS NOT NULL THEN glance.last_id
    WHEN NOT {{scans.aliases_exceed(dag_id, events="200")}} THEN {{spelling.highest_id()}}
  END AS last_id
FROM glance CROSS JOIN whole_window

-- name: both_are_long(dag_id)
(SELECT CASE WHEN cut_short THEN {{scans.aliases_exceed(dag_id, events="20000")}} END FROM glance)

-- name: is_consumed_among(dag_id, event_id, ids)
-- Whether any run of the Dag has the event. The query `ids` names most of those that will be asked
-- about, and only chooses the way: to read each run of the Dag once, or every Dag's links to each event.
CASE
  WHEN {{scans.has_fewer_runs(dag_id, than=links_to(dag_id, ids))}} AND {{event_id}} >= {{lowest(ids)}}
  THEN {{scans.is_in(value=event_id, set=scans.links_of_dag_from(dag_id, first_id=lowest(ids)))}}
  ELSE {{scans.consumed(dag_id, event_id)}}
END

-- name: links_to(dag_id, ids)
-- Roughly how many rows `consumed` would read for these events, from one event in 17. It counts no further than matters.
(
  (SELECT COUNT(*) FROM ({{ids}}) AS asked) + 17 * (
    SELECT COUNT(*)
    FROM (
      SELECT 1 AS one
      FROM ({{ids}}) AS asked
      {{scans.join_links(event_id="asked.id")}}
      WHERE asked.id % 17 = 0
      LIMIT {{scans.links_worth_counting(dag_id)}}
    ) AS sampled
  )
)

-- name: lowest(ids)
(SELECT MIN(asked.id) FROM ({{ids}}) AS asked)
