-- When a row in Airflow's queue brings an event to a run, and when one is missing.

-- name: refusal(is_partitioned, event_key, out_of_reach)
-- Why an event gets no queue row, or NULL. Airflow never starts a plain Dag for an event with a key.
CASE
  WHEN NOT {{is_partitioned}} AND {{event_key}} IS NOT NULL THEN 'partition_key'
  ELSE {{out_of_reach}}
END

-- name: out_of_reach(route, is_partitioned, last_run, queue_names_events, ignores_aliases, unconsumed)
-- Why no queue row would bring the event `e` to a run, or NULL.
CASE
  WHEN {{is_partitioned}} THEN 'partitioned'
  WHEN NOT EXISTS (SELECT 1 FROM asset WHERE id = e.asset_id) THEN 'asset_deleted'
  WHEN {{queue_names_events}} OR {{unconsumed}} THEN NULL
  ELSE COALESCE(
    {{model/window.ignored_route(route, ignores_aliases)}},
    CASE WHEN e.timestamp <= {{last_run}} THEN 'window_passed' END
  )
END

-- name: next_run_after(dag_id, queue_names_events)
-- Before 3.4, where any asset starts a run, one queue row stands for the other assets too, up to this time. A capped Dag's can do so for long.
CASE WHEN NOT {{queue_names_events}} AND {{model/subscriptions.needs_several_assets(dag_id)}} IS FALSE THEN (
  SELECT MAX(created_at) FROM asset_dag_run_queue WHERE target_dag_id = {{dag_id}}
) END

-- name: row_time(last_run)
-- Before 3.4, the time of the row for the event `e`. No later than it must be, since a window that ends now
-- passes over whatever is being committed. But later than the last run, or the two would overlap.
CASE WHEN e.timestamp <= {{last_run}} THEN {{times.seconds_before(time=last_run, seconds="(-1)")}} ELSE e.timestamp END

-- name: may_go_with_the_mark(dag_id, event_id, event_at, last_run)
-- Whether the event and the Dag's mark are both older than its schedule rows, and it has no run. It may then have been
-- deleted and made again, and its first run would forget that the event is owed.
CASE WHEN {{last_run}} IS NULL THEN
  {{model/mark.of_dag(dag_id, column="CASE WHEN linked_at > {{event_at}} THEN linked_at ELSE {{event_at}} END")}}
    <= {{model/subscriptions.oldest_row_at(dag_id)}}
  AND NOT {{model/mark.is_asked_again(dag_id, event_id, event_at)}}
END IS TRUE

-- name: lacks_its_row(dag_id, event, linked_at)
-- Whether a run may have taken the event's queue row. For one that came long after the last run, or in a pause, Airflow chose to
-- write none, or a user has deleted it. The minutes are for the time between a run's making and its commit.
CASE WHEN {{event}}.timestamp <= {{times.seconds_before(time=linked_at, seconds="(-300)")}}
  AND (SELECT 1 FROM asset_dag_run_queue WHERE asset_id = {{event}}.asset_id AND target_dag_id = {{dag_id}} LIMIT 1) IS NULL
THEN
  ({{event}}.timestamp <= {{linked_at}} OR (SELECT is_paused FROM dag WHERE dag_id = {{dag_id}}) IS NOT TRUE)
  AND {{model/releases.later_column(table="asset_event", column="partition_key", key="id", value="{{event}}.id", otherwise="NULL")}} IS NULL
END

-- name: default_rule_is_active()
-- Only then is such a row given back. Under Airflow's own rule, it could make an empty run.
EXISTS (SELECT 1 FROM asset_link_scheduler WHERE rule = 'unconsumed')

-- name: seconds_that_a_rule_stays_noted()
-- A scheduler renews its note far more often than this.
60
