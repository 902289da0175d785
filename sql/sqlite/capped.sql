-- name: routine()
-- Links a run to the oldest :max_events of the events that the window rule, or with :unconsumed that rule,
-- has for it. If any are left it moves run_after back and keeps the Dag queued. Airflow 3.0 to 3.3.
-- The caller clears the queue, unless the result says that there are more.
{{guards.require_id(argument="dag_run_id")}}
{{guards.require_cap()}}
{{guards.require_boolean(argument="backlog")}}
{{guards.require_boolean(argument="unconsumed")}}
{{guards.require_count(argument="lookback_seconds")}}
{{rules/capped.require_schema()}}

{{guards.require_run(misfit=rules/capped.misfit())}}
{{guards.stop_if_linked_with(more=more())}}

{{scans.keep(table="asset_link_reach", columns="lower_bound, passed, has_run, is_behind, farthest", query=reach())}}

{{scans.keep(table="asset_link_horizon", columns="instant", query=horizon())}}

{{scans.keep(table="asset_link_ending", columns="lower_bound, upper_bound, run_after, queued_at", query=ending())}}

{{scans.insert_links_sparing(
  spared=spared(lower_bound="(SELECT lower_bound FROM asset_link_ending)"),
  events=rules/capped.waiting(
    dag_id=dag_id(), unconsumed=":unconsumed", spared="SELECT id FROM spared",
    lower_bound="(SELECT lower_bound FROM asset_link_ending)", upper_bound="(SELECT upper_bound FROM asset_link_ending)"))}}

UPDATE dag_run SET run_after = (SELECT run_after FROM asset_link_ending) WHERE id = :dag_run_id;

UPDATE asset_dag_run_queue SET created_at = (SELECT queued_at FROM asset_link_ending)
WHERE target_dag_id = {{dag_id()}} AND created_at < (SELECT queued_at FROM asset_link_ending);

-- As in the unconsumed routine, the teams come last.
{{result(done="NOT {{unconsumed.may_have_teams()}}")}}

{{unconsumed.unlink_other_teams()}}

{{result(done="TRUE")}}

-- name: reach()
-- Here and below each part stands by itself, since before 3.46 the parser takes only so much nesting.
WITH by_window AS (
  {{rules/window.bounds(dag_id=dag_id(), run_after=run_after(), include_backlog=":backlog")}}
),
by_unconsumed AS (
  {{rules/unconsumed.bounds(
    dag_id=dag_id(), run_after=run_after(), catchup=":backlog", lookback_seconds=":lookback_seconds",
    recorded_since=rules/record.subscribed_since(dag_id=dag_id()))}}
)
SELECT 1, lower_bound, passed, has_run, is_behind, farthest
FROM (
  {{rules/capped.reach(
    dag_id=dag_id(), run_after=run_after(), unconsumed=":unconsumed",
    by_window="SELECT lower_bound FROM by_window", by_unconsumed="SELECT lower_bound FROM by_unconsumed")}}
)

-- name: reached(column)
(SELECT {{column}} FROM asset_link_reach)

-- name: horizon()
WITH spared AS MATERIALIZED (
  {{spared(lower_bound=reached(column="lower_bound"))}}
)
SELECT 1, (
  {{rules/capped.horizon(
    dag_id=dag_id(), unconsumed=":unconsumed", passed=reached(column="passed"), farthest=reached(column="farthest"),
    max_events=":max_events", spared="SELECT id FROM spared")}}
)

-- name: ending()
WITH spared AS (
  {{spared(lower_bound=reached(column="lower_bound"))}}
),
unlinked AS (
  {{rules/capped.waiting(
    dag_id=dag_id(), unconsumed=":unconsumed", spared="SELECT id FROM spared",
    lower_bound=reached(column="lower_bound"), upper_bound="(SELECT instant FROM asset_link_horizon)")}}
),
oldest_unlinked AS (
  {{rules/capped.oldest(
    dag_id=dag_id(), waiting="SELECT id, timestamp FROM unlinked", passed=reached(column="passed"),
    and_one_more=":max_events + 1")}}
)
SELECT 1, lower_bound, upper_bound, run_after, queued_at
FROM (
  {{rules/capped.ending(
    dag_id=dag_id(), run_after=run_after(), unconsumed=":unconsumed",
    lower_bound=reached(column="lower_bound"), passed=reached(column="passed"),
    has_run=reached(column="has_run"), is_behind=reached(column="is_behind"),
    farthest=reached(column="farthest"), max_events=":max_events", oldest="SELECT timestamp FROM oldest_unlinked")}}
)

-- name: spared(lower_bound)
-- Airflow's window spares nothing.
{{rules/unconsumed.spared(dag_id="(CASE WHEN :unconsumed THEN {{dag_id()}} END)", lower_bound)}}

-- name: result(done)
SELECT COUNT(*) AS linked, COUNT(*) AS consumed, {{more()}} AS more, {{done}} AS done
FROM dagrun_asset_event
WHERE dag_run_id = :dag_run_id;

-- name: more()
{{rules/capped.more(dag_run_id=":dag_run_id")}}

-- name: dag_id()
{{rules/common.dag_of_run(dag_run_id=":dag_run_id")}}

-- name: run_after()
{{rules/common.run_after_of_run(dag_run_id=":dag_run_id")}}
