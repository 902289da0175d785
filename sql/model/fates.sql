-- What has become of an event. For one Dag, each event that it subscribed to has exactly one fate. The first that fits counts:
--   dismissed  An operator has withdrawn it.
--   waiting    The Dag's next runs take it, once its condition is met or its next trigger comes.
--   running    A queued or running run has it.
--   failed     The newest run that has it failed, and no run has succeeded with it since.
--   processed  A run has succeeded with it, whether or not that run still exists.
--   paused     On 3.4, it came while the Dag was paused, so Airflow never queued it. Only a requeue delivers it.
--   lost       No run has had it, and none will unasked.
-- A fate is derived from the mark, the exceptions and Airflow's rows, and is never stored.

-- name: of_event(dag_id, outlook, is_allowed, is_in_pending_partition, is_in_key_log)
-- The fate of the event `e`, or NULL if it was never meant for the Dag. The last three are conditions on `e` that the caller
-- supplies, since only some releases have their tables.
{{by_precedence(
  dag_id, is_waiting=is_waiting(dag_id, outlook, is_allowed, is_in_pending_partition), has_failed=has_failed(dag_id),
  otherwise=of_settled_event(dag_id, outlook, is_allowed, is_in_key_log))}}

-- name: by_precedence(dag_id, is_waiting, has_failed, otherwise)
CASE
  /* if has_record */
  WHEN {{model/mark.is_dismissed(dag_id, event_id="e.id", event_at="e.timestamp")}} THEN 'dismissed'
  /* end has_record */
  WHEN {{is_waiting}} THEN 'waiting'
  WHEN {{model/runs.in_unfinished_run(dag_id, event_id="e.id")}} THEN 'running'
  WHEN {{has_failed}} THEN 'failed'
  ELSE {{otherwise}}
END

-- name: is_waiting(dag_id, outlook, is_allowed, is_in_pending_partition)
CASE
  WHEN {{outlook}}_is_partitioned THEN {{is_in_pending_partition}}
  WHEN {{outlook}}_is_by_queue THEN {{waits_in_queue(dag_id, has_catchup="{{outlook}}_has_catchup")}}
  ELSE {{model/outlook.is_owed(dag_id, outlook, is_allowed)}}
END

-- name: waits_in_queue(dag_id, has_catchup)
-- Whether the rule of model/queue takes the event `e`. A scheduler gives a replay its row back.
CASE
  WHEN {{is_asked_again(dag_id)}} THEN TRUE
  WHEN {{model/releases.queued(dag_id, event_id="e.id")}} OR ({{has_catchup}} AND (
    e.asset_id IN ({{model/subscriptions.direct_assets(dag_id)}}) OR {{model/subscriptions.came_by_alias(dag_id, event_id="e.id")}}
  )) THEN NOT {{model/runs.is_consumed(dag_id)}}
  ELSE FALSE
END

-- name: is_asked_again(dag_id)
/* if has_record */ {{model/mark.is_asked_again(dag_id, event_id="e.id", event_at="e.timestamp")}} /* else has_record */ FALSE /* end has_record */

-- name: waiting_since(dag_id)
-- Of the event `e`. A replay has waited only since it was asked for.
COALESCE({{model/mark.exception(dag_id, event_id="e.id", event_at="e.timestamp", column="again_at")}}, e.timestamp)

-- name: of_settled_event(dag_id, outlook, is_allowed, is_in_key_log)
-- Of one that does not wait, is not being run, and has not failed. Where the Dag has no mark,
-- a lost one may be of a run that was deleted; inspect/inferred weighs that.
CASE
  WHEN {{model/runs.is_consumed(dag_id)}} OR {{is_in_key_log}} THEN 'processed'
  /* if has_record */
  WHEN {{model/mark.exception(
    dag_id, event_id="e.id", event_at="e.timestamp", column=was_in_a_run())}}
    THEN 'processed'
  WHEN {{model/mark.was_delivered(state=state(dag_id))}}
    THEN CASE WHEN {{model/subscriptions.was_subscribed(dag_id)}} THEN 'processed' END
  /* end has_record */
  WHEN {{is_allowed}} IS FALSE THEN NULL
  /* if has_record */
  WHEN {{state(dag_id)}} IN ('lost', 'unknown') THEN 'lost'
  /* end has_record */
  WHEN {{model/subscriptions.was_subscribed(dag_id)}} THEN {{paused_or_lost(dag_id, outlook, if_unwatched=seems_paused(outlook))}}
  -- Its schedule row is gone or newer, as after a broken file, but the mark shows that the Dag had subscribed.
  WHEN /* if has_record */{{state(dag_id)}} = 'owed' OR /* end has_record */({{outlook}}_has_mark AND e.timestamp > {{outlook}}_since
    AND {{model/outlook.reaches(dag_id, outlook)}} AND NOT {{outlook}}_has_catchup AND NOT {{model/outlook.is_from_before_the_gain(dag_id, outlook)}})
    THEN {{paused_or_lost(dag_id, outlook, if_unwatched="FALSE")}}
  WHEN {{scans.is_in(value="e.id", set=left_behind(dag_id, outlook))}} THEN 'lost'
END

-- name: was_in_a_run()
-- Of an exception.
{{model/mark.was_delivered(state="state")}} AND dag_run_id IS NOT NULL

-- name: state(dag_id)
{{model/mark.state(dag_id, event_id="e.id", event_at="e.timestamp")}}

-- name: paused_or_lost(dag_id, outlook, if_unwatched)
-- Of an event `e` that Airflow has left out. `if_unwatched` says whether to take it for a pause's if the sweep cannot tell.
CASE
  WHEN NOT {{outlook}}_is_by_queue OR NOT ({{model/pauses.could_hold_back(dag_id)}}) THEN 'lost'
  /* if has_record */
  WHEN {{model/pauses.was_seen(dag_id, event_id="e.id")}} THEN 'paused'
  WHEN {{model/pauses.would_be_seen(event_id="e.id")}} THEN 'lost'
  /* end has_record */
  WHEN {{if_unwatched}} THEN 'paused'
  ELSE 'lost'
END

-- name: seems_paused(outlook)
-- Of one whose schedule row is older than it.
e.timestamp > {{outlook}}_since AND NOT {{model/releases.is_from_before_3_4()}}

-- name: left_behind(dag_id, outlook)
-- Ids of the events that were owed when their asset left the schedule.
/* if may_read_changes */
SELECT id FROM ({{model/schedule_changes.left_behind(which_dags="dag_id = {{dag_id}} AND {{outlook}}_has_mark")}}) AS left_behind
/* else may_read_changes */ SELECT 0 AS id /* end may_read_changes */

-- name: unsettled(dag_id, outlook, most_events)
-- Ids among which is every event that has failed, and every one since the Dag's mark started that is lost, is from a pause, or
-- waits by the default rule. It looks at so many of each kind, and may name an event twice. It reads no history.
SELECT event_id AS id FROM (SELECT event_id FROM ({{failed_events(which_dags="dag_id = {{dag_id}}")}}) AS failed LIMIT {{most_events}}) AS failed
UNION ALL
{{undelivered(dag_id, outlook, most_events)}}

-- name: undelivered(dag_id, outlook, most_events)
-- The same, without the failed ones.
{{model/outlook.ahead(dag_id, outlook, most_events)}}
UNION ALL
SELECT id FROM ({{left_behind(dag_id, outlook)}} LIMIT {{most_events}}) AS left_schedule
/* if has_record */
UNION ALL
SELECT event_id
FROM (SELECT event_id FROM asset_link_exception WHERE dag_id = {{dag_id}} AND state IN ('lost', 'unknown') LIMIT {{most_events}}) AS lost
UNION ALL
{{without_exceptions(dag_id, events=model/pauses.on_assets(dag_id), most_events)}}
UNION ALL
{{without_exceptions(dag_id, events=model/pauses.through_aliases(dag_id), most_events)}}
/* end has_record */

-- name: without_exceptions(dag_id, events, most_events)
SELECT id
FROM (SELECT e.id FROM ({{events}}) AS e WHERE {{model/owed.goes_by_the_mark(dag_id, is_left_out="FALSE")}} LIMIT {{most_events}}) AS in_pauses

-- name: failed_events(which_dags)
-- The events whose fate is `failed`, each with its run. dag_run_id is NULL once that is gone. It ends in its WHERE clause.
SELECT failure.dag_id, CASE WHEN NOT failure.is_gone THEN failure.id END AS dag_run_id, e.id AS event_id, e.timestamp
FROM (
  {{failures(which_dags)}}
) AS failure
{{scans.join_event(event_id="failure.event_id")}}
WHERE {{by_precedence(
  dag_id="failure.dag_id", is_waiting=waits_in_queue(dag_id="failure.dag_id", has_catchup="FALSE"),
  has_failed=still_counts(dag_id="failure.dag_id", failure="failure", failed_at="failure.failed_at"), otherwise="NULL")}} = 'failed'

-- name: failures(which_dags)
-- A row for each event of each failed run.
SELECT run.dag_id, run.id, FALSE AS is_gone, {{model/runs.ended_at(run="run")}} AS failed_at, link.event_id
FROM dag_run AS run
{{scans.join_links_of_run(dag_run_id="run.id")}}
WHERE {{which_dags}} AND run.state = 'failed'
/* if has_record */
UNION ALL
{{remembered_failures(which_dags)}}
/* end has_record */

-- name: remembered_failures(which_dags)
-- Of the runs that have since been deleted or cleared.
SELECT dags.dag_id, noted.dag_run_id AS id, TRUE AS is_gone, noted.failed_at, listed.value AS event_id
FROM (SELECT dag_id FROM dag WHERE {{which_dags}}) AS dags
{{scans.join_in_this_order()}} asset_link_failed_run AS noted ON noted.dag_id = dags.dag_id
  AND (SELECT state = 'failed' AND run_id = noted.run_id FROM dag_run WHERE id = noted.dag_run_id) IS NOT TRUE
{{spelling.join_numbers(array="noted.event_ids")}}

-- name: has_failed(dag_id)
-- Of the event `e`.
(
  (
    SELECT 1
    FROM (SELECT 1 AS one) AS one
    {{scans.join_links(event_id="e.id")}}
    WHERE (
      SELECT CASE WHEN failure.dag_id = {{dag_id}} AND failure.state = 'failed'
        THEN {{still_counts(dag_id, failure="failure", failed_at=model/runs.ended_at(run="failure"))}} END
      FROM dag_run AS failure WHERE failure.id = link.dag_run_id
    )
    LIMIT 1
  ) IS NOT NULL
  /* if has_record */ OR {{scans.is_in(value="e.id", set=still_failed_in_gone_runs(dag_id))}} /* end has_record */
)

-- name: still_failed_in_gone_runs(dag_id)
SELECT e.id
FROM (
  {{remembered_failures(which_dags="dag_id = {{dag_id}}")}}
) AS failure
{{scans.join_event(event_id="failure.event_id")}}
WHERE NOT {{is_superseded_by_a_run(dag_id, failure="failure", failed_at="failure.failed_at")}}
  AND NOT {{is_superseded_by_a_replay(dag_id, failure="failure", failed_at="failure.failed_at")}}

-- name: still_counts(dag_id, failure, failed_at)
-- Whether the failed run `failure` is the last word on its event `e`.
(NOT {{is_superseded_by_a_run(dag_id, failure, failed_at)}}/* if has_record */ AND NOT {{is_superseded_by_a_replay(dag_id, failure, failed_at)}}/* end has_record */)

-- name: is_superseded_by_a_run(dag_id, failure, failed_at)
{{model/runs.in_run(dag_id, event_id="e.id", that=is_later(dag_id, failure, failed_at))}}

-- name: is_later(dag_id, failure, failed_at)
-- Of the run `holder`. A newer run of a partitioned Dag may be for another partition.
(
  (holder.id > {{failure}}.id AND NOT {{model/releases.is_partitioned(dag_id)}})
  OR (holder.state = 'success' AND {{model/runs.ended_at(run="holder")}} >= {{failed_at}})
)

-- name: is_superseded_by_a_replay(dag_id, failure, failed_at)
-- The later run's outcome counts even once that run is gone. SQLite gives a deleted run's id to the next one.
({{model/mark.exception(
  dag_id, event_id="e.id", event_at="e.timestamp",
  column="state IN ('replayed', 'doubled') AND (dag_run_id > {{failure}}.id OR again_at > {{failed_at}})")}} IS TRUE)
