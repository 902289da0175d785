-- The events that no run of their Dag has, and what the rows say of each. The audit, requeue,
-- dismiss and `events --unlinked` all start from `judged`.

-- name: judged(which_dags, which_events, since, oldest_id, more_signs, more_events)
-- Common table expressions that end in `judged`. `which_events` is a condition on `reached`. It must
-- leave in every event that is later than one it takes, since those are evidence. It takes none before `since`,
-- and none with an id below `oldest_id`.
{{inspect/inferred/former.events(which_dags, which_events, more_signs)}},
{{never_linked(which_dags, which_events, oldest_id, more_events)}},
runs AS (
  SELECT
    dag_id, id, run_id, run_after, queued_at, clear_number,
    NOT EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = dag_run.id) AS is_empty,
    ROW_NUMBER() OVER newest_first AS place,
    LEAD(run_after) OVER newest_first AS previous_run
  FROM dag_run
  WHERE dag_id IN ({{concerned(which_dags)}}) AND run_type = 'asset_triggered'
  WINDOW newest_first AS (PARTITION BY dag_id ORDER BY run_after DESC, id DESC)
),
dags AS (
  SELECT
    dag.dag_id,
    {{model/releases.is_partitioned(dag_id="dag.dag_id")}} AS is_partitioned,
    MAX(CASE WHEN is_paused OR is_stale THEN 1 ELSE 0 END) = 1
      OR {{model/releases.dag_flag(dag_id="dag.dag_id", column="is_draining")}} AS is_switched_off,
    MAX(CASE WHEN is_stale THEN 1 ELSE 0 END) = 1 AS is_stale,
    MAX(run_after) AS last_run,
    -- When the last run that the mark covers was made, unless one has been made without it since.
    /* if has_record */
    CASE WHEN (MAX(runs.id) > {{model/mark.of_dag(dag_id="dag.dag_id", column="dag_run_id")}}) IS NOT TRUE
      THEN {{model/mark.of_dag(dag_id="dag.dag_id", column="linked_at")}}
    END
    /* else has_record */ {{times.no_time()}} /* end has_record */ AS recorded_until,
    MAX(CASE WHEN place = 1 THEN {{creation()}} END) AS last_run_created,
    -- A late commit queues one more run. Until that run is there, it may have been deleted.
    MAX(CASE WHEN place > 1 OR is_empty THEN run_after END) AS followed_until,
    {{model/requeuing.next_run_after(dag_id="dag.dag_id", queue_names_events=":queue_names_events")}} AS next_run_after,
    {{inspect/inferred/causes.end_of_airflow_2()}} AS end_of_airflow_2
  FROM dag
  LEFT JOIN runs ON runs.dag_id = dag.dag_id
  WHERE dag.dag_id IN ({{concerned(which_dags)}})
  GROUP BY dag.dag_id
),
traced AS (
  {{traced(since)}}
),
facts AS (
  SELECT
    dags.*, traced.event_id, traced.route, traced.state, traced.no_run_is_missing, e.asset_id, e.timestamp,
    /* if has_record */ {{model/mark.is_dismissed(dag_id="dags.dag_id", event_id="e.id", event_at="e.timestamp")}}
    /* else has_record */ FALSE /* end has_record */ AS is_dismissed,
    traced.doubt = 1 AS is_doubtful,
    traced.doubt = {{inspect/inferred/former.has_left()}} AS has_left,
    {{model/releases.of_event(column="partition_key")}} AS event_key,
    (e.timestamp <= last_run) IS TRUE AS is_behind_last_run,
    -- The unconsumed rule reaches any event, but takes an old one only once it is requeued.
    :unconsumed AND NOT :queue_names_events
      AND NOT {{model/mark.is_owed(state="traced.state", event_at="e.timestamp", last_run="last_run")}} AS needs_requeuing,
    {{inspect/inferred/causes.allowed(dag_id="dags.dag_id", event_id="e.id")}} AS is_allowed,
    {{inspect/inferred/causes.cause(
      route="traced.route", is_partitioned="is_partitioned", end_of_airflow_2="end_of_airflow_2",
      by_window="NOT :unconsumed OR e.timestamp <= last_run")}} AS plain_cause,
    -- The time up to which the queue stands for the event's asset. From 3.4 a row stands for one event.
    CASE
      WHEN NOT :queue_names_events THEN (
        SELECT created_at FROM asset_dag_run_queue WHERE target_dag_id = dags.dag_id AND asset_id = e.asset_id
      )
      WHEN {{model/releases.queued(dag_id="dags.dag_id", event_id="e.id")}} THEN e.timestamp
    END AS queued_until,
    CASE WHEN traced.route IS NULL THEN 'not_subscribed' ELSE {{model/requeuing.out_of_reach(
      route="traced.route", is_partitioned="is_partitioned", last_run="last_run",
      queue_names_events=":queue_names_events", ignores_aliases=":ignores_aliases", unconsumed=":unconsumed")}} END AS out_of_reach
  FROM traced
  -- To SQLite, CROSS JOIN fixes the order, so that `traced` is read as it is made and never stored.
  CROSS JOIN dags
  CROSS JOIN asset_event AS e
  WHERE dags.dag_id = traced.dag_id AND e.id = traced.event_id AND {{times.before_deadline(column="e.id")}}
),
triggered_again AS (
  -- Dags with an event that came after the last run and that no queue row accounts for. It may have
  -- started a run that was deleted, and that run would have had the earlier events too.
  SELECT dag_id
  FROM facts
  WHERE timestamp > last_run_created
  GROUP BY dag_id, asset_id
  HAVING MAX(queued_until) IS NULL OR COUNT(CASE WHEN timestamp <= queued_until THEN 1 END) > 1
),
judged AS (
  SELECT
    facts.*,
    {{is_abandoned()}} AS is_abandoned,
    CASE
      WHEN has_left THEN 'left_schedule'
      WHEN {{is_abandoned()}} THEN 'dag_gone'
      WHEN is_doubtful THEN 'earlier_subscription'
      ELSE plain_cause
    END AS cause,
    CASE WHEN is_behind_last_run OR is_partitioned THEN 'skipped' ELSE 'stranded' END AS kind,
    {{model/requeuing.refusal(is_partitioned="is_partitioned", event_key="event_key", out_of_reach="out_of_reach")}} AS refusal,
    NOT needs_requeuing AND (
      (queued_until IS NOT NULL AND (out_of_reach IS NULL OR NOT (is_behind_last_run OR is_partitioned)))
      OR (out_of_reach IS NULL AND (timestamp <= next_run_after OR {{gets_its_row_back()}})) IS TRUE
    ) AS waits,
    CASE
      WHEN :queue_names_events AND NOT is_partitioned AND {{may_be_from_a_pause()}} THEN FALSE
      WHEN has_left THEN NOT is_dismissed
      WHEN is_dismissed OR is_doubtful OR {{is_abandoned()}} THEN FALSE
      WHEN plain_cause = 'no_partition_key' THEN no_run_is_missing
      WHEN plain_cause NOT IN ('reference_ignored', 'alias_ignored') THEN FALSE
      -- From 3.4 it needs a queue row of its own, and will never get one.
      WHEN :queue_names_events THEN NOT is_partitioned
        AND (no_run_is_missing OR (state IN ('waiting', 'owed', 'lost') AND timestamp <= recorded_until))
      -- No run had it, gone or not, and one has been made since.
      WHEN state IN ('waiting', 'owed', 'lost') AND recorded_until IS NOT NULL THEN is_behind_last_run OR timestamp <= recorded_until
      WHEN is_behind_last_run THEN no_run_is_missing AND timestamp <= followed_until
      -- It was there when the last run emptied the queue. A later one may be from a pause.
      ELSE timestamp <= last_run_created AND dag_id NOT IN (SELECT dag_id FROM triggered_again)
    END IS TRUE AS is_certain
  FROM facts
)

-- name: concerned(which_dags)
{{scans.within_table_limit(usual="SELECT dag_id FROM unlinked", with_fewer_tables="SELECT dag_id FROM dag WHERE {{which_dags}}")}}

-- name: gets_its_row_back()
-- Whether a scheduler is about to queue the Dag of a row of `facts`, or has yet to see its event.
/* if has_record */
(:unconsumed AND NOT :queue_names_events AND NOT is_switched_off AND {{model/requeuing.default_rule_is_active()}} AND (
  EXISTS (SELECT 1 FROM asset_link_unqueued WHERE dag_id = facts.dag_id)
  OR facts.event_id > (SELECT swept_id FROM asset_link_progress)
))
/* else has_record */ FALSE /* end has_record */

-- name: may_be_from_a_pause()
-- Of a row of `facts`.
/* if has_record */
({{model/pauses.was_seen(dag_id="facts.dag_id", event_id="facts.event_id")}} OR NOT {{model/pauses.would_be_seen(event_id="facts.event_id")}})
/* else has_record */ TRUE /* end has_record */

-- name: is_abandoned()
-- Whether a row of `facts` is queued for a Dag that is gone, or is scheduled on no asset.
(queued_until IS NOT NULL AND NOT is_behind_last_run AND (is_stale OR route IS NULL))

-- name: since_asked()
-- `judged`, for the Dag and from the time that the caller names.
{{asked(more_events=inspect/inferred/former.left_events(which_dags=inspect/survey.asked_for(dag_id="dag_id"), which_events=is_since_asked()))}}

-- name: asked(more_events)
{{judged(
  which_dags=inspect/survey.asked_for(dag_id="dag_id"), which_events=is_since_asked(),
  since="COALESCE(:since, {{times.beginning_of_time()}})",
  oldest_id=oldest_asked(which_dags=inspect/survey.asked_for(dag_id="dag_id"), which_events=is_since_asked()), more_signs="", more_events)}}

-- name: is_since_asked()
{{after_subscribing()}} AND {{inspect/audit/common.since(time="reached.timestamp")}}

-- name: since_ever(which_dags, which_events)
{{judged(which_dags, which_events, since=times.beginning_of_time(), oldest_id=oldest_asked(which_dags, which_events), more_signs="", more_events="")}}

-- name: deliverable(which_dags)
-- `judged`, with the events from before the Dag subscribed that its rule would give it all the same.
{{judged(
  which_dags, which_events=is_deliverable(), since=times.beginning_of_time(), oldest_id="0",
  more_signs=inspect/inferred/former.within_reach(which_dags), more_events=inspect/inferred/former.left_events(which_dags, which_events="TRUE"))}}

-- name: after_subscribing()
reached.timestamp > reached.created_at

-- name: is_deliverable()
-- With catchup, a first run takes older events too, and from 3.4 every run does.
({{after_subscribing()}} OR ({{inspect/audit/common.has_catchup()}} AND (
  :queue_names_events OR dag_id NOT IN (SELECT dag_id FROM dag_run WHERE run_type = 'asset_triggered')
)))

-- name: lacks_a_run()
-- Whether nothing is about to bring the event of a row of `judged` to a run: it is lost, is from a pause, or waits with no trigger.
NOT is_dismissed AND is_allowed IS NOT FALSE AND (is_abandoned OR NOT waits)

-- name: is_lost()
-- Whether it is a finding. What comes while a Dag is switched off is none yet.
{{lacks_a_run()}} AND (is_abandoned OR is_behind_last_run OR NOT is_switched_off)

-- name: is_taken_by_next_run()
-- Of a row of `judged`, with nothing requeued.
(out_of_reach IS NULL AND NOT needs_requeuing AND (
  NOT :queue_names_events OR queued_until IS NOT NULL OR ({{inspect/audit/common.has_catchup()}} AND route <> 'reference')
))

-- name: never_linked(which_dags, which_events, oldest_id, more_events)
-- Ends in `unlinked`: each event with its best route, unless the Dag has had it. Grouping all sides together
-- reads each link once, on any plan. Asking for each event would read all its links for each of its Dags.
linkless AS (
  SELECT dag_id, event_id, MIN(route) AS route, MAX(timestamp) AS timestamp, MIN(doubt) AS doubt
  FROM (
    SELECT dag_id, event_id, {{model/subscriptions.rank_of_route()}} AS route, timestamp, 0 AS doubt
    {{reached(which_dags, which_events)}}
    UNION ALL
    SELECT dag_id, event_id, route, timestamp, doubt FROM former
    {{more_events}}
    UNION ALL
    SELECT dag_id, event_id, 0, NULL, 0
    FROM dag_run
    JOIN dagrun_asset_event ON dag_run_id = dag_run.id
    WHERE {{which_dags}} AND {{times.before_deadline(column="event_id")}} AND event_id >= {{oldest_id}}
    /* if has_partitions */
    UNION ALL
    -- A partitioned Dag's events wait in the key log, which also outlives their run.
    SELECT target_dag_id, asset_event_id, 0, NULL, 0
    FROM partitioned_asset_key_log
    WHERE {{inspect/survey.asked_for(dag_id="target_dag_id")}}
    /* end has_partitions */
  ) AS mentions
  GROUP BY dag_id, event_id
  HAVING MIN(route) > 0
),
with_state AS (
  SELECT linkless.*, {{inspect/survey.state(dag_id="linkless.dag_id", event_id="linkless.event_id", event_at="linkless.timestamp")}} AS state
  FROM linkless
),
unlinked AS (
  SELECT * FROM with_state WHERE NOT {{model/mark.was_delivered(state="state")}}
)

-- name: oldest_asked(which_dags, which_events)
(
  SELECT MIN(event_id)
  FROM (
    SELECT event_id
    {{reached(which_dags, which_events)}}
    UNION ALL
    SELECT event_id FROM former
  ) AS asked
)

-- name: reached(which_dags, which_events)
FROM (
  {{model/subscriptions.events(which_dags, which_events="TRUE")}}
) AS reached
WHERE {{which_events}}

-- name: creation()
-- When the row of `runs` was made, or failing that an earlier time. Clearing a run resets queued_at,
-- and created_at came with 3.2.
COALESCE(
  NULLIF(
    {{model/releases.later_column(
      table="dag_run", column="created_at", key="id", value="runs.id", otherwise=times.beginning_of_time())}},
    {{times.beginning_of_time()}}
  ),
  CASE WHEN clear_number = 0 THEN queued_at END,
  run_after
)

-- name: traced(since)
-- `unlinked`, and whether a run that is gone could have had the event. Such a run leaves only a gap in
-- dag_run.id, which does not say whose it was. So every gap counts that opened after the event, up to
-- the first run of the Dag by which the event must have committed. Sorting the three kinds of row into
-- one line finds that for all events at once.
SELECT
  dag_id,
  id AS event_id,
  {{model/subscriptions.route_of_rank(rank="route")}} AS route,
  doubt,
  state,
  first_gap IS NULL OR (settling_run < first_gap) IS TRUE AS no_run_is_missing
FROM (
  SELECT
    timeline.*,
    MIN(CASE WHEN what = 'deleted' THEN id END)
      OVER (ORDER BY happened_at DESC, what DESC ROWS UNBOUNDED PRECEDING) AS first_gap,
    MIN(CASE WHEN what = 'run' THEN id END)
      OVER (PARTITION BY dag_id ORDER BY happened_at DESC, what DESC ROWS UNBOUNDED PRECEDING) AS settling_run
  FROM (
    SELECT 'event' AS what, dag_id, event_id AS id, route, doubt, state, timestamp AS happened_at
    FROM unlinked
    UNION ALL
    -- The run just above a gap was queued no earlier than the missing ones were made.
    SELECT 'deleted', dag_id, id, 0, 0, NULL, COALESCE(queued_at, start_date, run_after)
    FROM dag_run AS above
    WHERE COALESCE(queued_at, start_date, run_after) > {{scans.within_table_limit(usual="(SELECT MIN(timestamp) FROM unlinked)", with_fewer_tables=since)}}
      AND id > 1
      AND NOT EXISTS (SELECT 1 FROM dag_run WHERE id = above.id - 1)
    UNION ALL
    -- An empty run is what a late commit leaves once it is in.
    SELECT 'run', dag_id, id, 0, 0, NULL,
      CASE WHEN is_empty THEN run_after ELSE {{inspect/audit/common.longest_stall(time="run_after")}} END
    FROM runs
  ) AS timeline
  WHERE {{times.before_deadline(column="id")}}
) AS swept
-- For =, SQLite would store the rows in an index.
WHERE what NOT IN ('deleted', 'run')
