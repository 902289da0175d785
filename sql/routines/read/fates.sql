-- name: asset_link_fates()
-- Counts a Dag's events that wait, came in a pause, have failed or are lost, looking at about most_events of each. oldest is
-- how long the first has waited. unconsumed says whether the schedulers use that rule before 3.4. Writes nothing and locks nothing.
PROCEDURE (dag_id dag, unconsumed boolean, catchup boolean, most_events count)
RETURNS (waiting integer, oldest text, paused integer, failed integer, lost integer, switched_off boolean)
DECLARE
  v_queue_names_events, v_may_have_teams boolean;
  v_waiting, v_paused, v_failed, v_lost integer;
  v_oldest_at time;
  {{model/outlook.variables(outlook="v_outlook")}}
BEGIN
  {{model/releases.find_queue_of_events(into="v_queue_names_events")}}
  {{model/releases.find_teams(into="v_may_have_teams")}}
  {{model/outlook.of_dag(
    dag_id="p_dag_id", dag_run_id="0", catchup="p_catchup", is_by_mark="(p_unconsumed OR v_queue_names_events)", is_by_queue="v_queue_names_events")}}
  INTO {{model/outlook.fields(outlook="v_outlook")}};

  -- A statement for each kind of release, since one must not name tables or columns that its release lacks.
  IF NOT v_may_have_teams THEN
    {{counts(dag_id="p_dag_id", outlook="v_outlook", most_events="p_most_events", is_allowed="TRUE")}}
    INTO v_waiting, v_oldest_at, v_paused, v_failed, v_lost;
  END IF;
  {{steps.stop_unless(condition="v_may_have_teams")}}
  IF v_may_have_teams THEN
    {{counts(
      dag_id="p_dag_id", outlook="v_outlook", most_events="p_most_events", is_allowed=model/teams.allowed_if_any(dag_id="p_dag_id", event_id="e.id"))}}
    INTO v_waiting, v_oldest_at, v_paused, v_failed, v_lost;
  END IF;
  {{steps.stop_unless(condition="v_queue_names_events")}}
  IF v_queue_names_events THEN
    SELECT v_waiting + COUNT(*), CASE WHEN v_oldest_at < MIN(created_at) THEN v_oldest_at ELSE COALESCE(MIN(created_at), v_oldest_at) END
    FROM (
      {{model/queue.oldest_waiting(dag_id="p_dag_id", columns="created_at", most_events="p_most_events")}}
    ) AS queued
    INTO v_waiting, v_oldest_at;
  END IF;

  -- A Dag whose file is broken is stale too, but nobody has switched it off.
  RETURN SELECT v_waiting AS waiting, {{times.iso_text(time="v_oldest_at")}} AS oldest, v_paused AS paused, v_failed AS failed, v_lost AS lost,
    (SELECT is_paused OR (is_stale AND has_import_errors IS NOT TRUE) FROM dag WHERE dag_id = p_dag_id) IS TRUE
      OR {{model/releases.dag_flag(dag_id="p_dag_id", column="is_draining")}} AS switched_off;
END

-- name: counts(dag_id, outlook, most_events, is_allowed)
-- Of all but the events that 3.4 has queued. A partitioned Dag's events are in the key log, so only its failed ones count.
SELECT
  COUNT(CASE fate WHEN 'waiting' THEN 1 END), MIN(CASE fate WHEN 'waiting' THEN {{model/fates.waiting_since(dag_id)}} END),
  COUNT(CASE fate WHEN 'paused' THEN 1 END), COUNT(CASE fate WHEN 'failed' THEN 1 END), COUNT(CASE fate WHEN 'lost' THEN 1 END)
FROM (
  SELECT e.id, e.timestamp,
    {{model/fates.of_event(dag_id, outlook, is_allowed, is_in_pending_partition="FALSE", is_in_key_log="{{outlook}}_is_partitioned")}} AS fate
  FROM {{scans.events_of(ids=spelling.each_once(ids=model/fates.unsettled(dag_id, outlook, most_events)))}}
  WHERE NOT {{model/releases.queued(dag_id, event_id="e.id")}}
  LIMIT {{spelling.highest_id()}} -- Or the fate is worked out again wherever it is named.
) AS e
