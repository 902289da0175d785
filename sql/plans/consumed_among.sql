-- The cheaper way to learn what a Dag has consumed. Both ways give the same answer.

-- name: is_consumed(dag_id, event_id, ids)
-- Whether any run of the Dag has the event. The query `ids` names most of those that will be asked
-- about, and only chooses the way: to read each run of the Dag once, or every Dag's links to each event.
{{is_consumed_by(dag_id, event_id, by_runs=scans.has_fewer_runs(dag_id, than=links_to(dag_id, ids)), first_id=lowest(ids))}}

-- name: is_consumed_by(dag_id, event_id, by_runs, first_id)
-- The same, once the way is chosen. The runs are read for events from `first_id` on.
CASE
  WHEN {{by_runs}} AND {{event_id}} >= {{first_id}}
  THEN {{scans.is_in(value=event_id, set=scans.links_of_dag_from(dag_id, first_id))}}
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
