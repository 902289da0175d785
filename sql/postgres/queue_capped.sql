-- name: routine()
-- Links a run to the oldest p_max_events of its Dag's queued events, and with p_catchup of its backlog. Then sets
-- run_after, and deletes the queue rows that are spent. Airflow 3.4, batched Dags.
CREATE OR REPLACE PROCEDURE asset_link_queue_capped(
  p_dag_run_id bigint,
  p_max_events bigint,
  p_catchup boolean,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL,
  INOUT more boolean DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
DECLARE
  {{guards.variables()}}
  v_first_waiting bigint;
BEGIN
  {{guards.require_id(argument="dag_run_id")}}
  {{guards.require_cap()}}
  {{guards.require_boolean(argument="catchup")}}
  {{rules/queue.require_schema()}}
  {{guards.require_transaction(rule="queue")}}

  {{guards.lock_dag()}}
  {{guards.require_run(misfit=rules/queue_capped.misfit())}}
  more := {{rules/queue_capped.first_waiting(dag_id="v_dag_id")}} IS NOT NULL;
  {{guards.stop_if_linked()}}

  IF p_catchup THEN
    INSERT INTO asset_dag_run_queue (asset_id, target_dag_id, created_at, asset_event_id)
    {{rules/queue_capped.backlog_rows(dag_id="v_dag_id", catchup="TRUE", and_one_more="p_max_events + 1")}}
    ON CONFLICT DO NOTHING;
  END IF;

  {{scans.insert_links(events=timed_events())}}
  UPDATE dag_run SET run_after = ({{rules/queue_capped.run_after(dag_run_id="p_dag_run_id")}})
  WHERE id = p_dag_run_id AND linked > 0;

  v_first_waiting := {{rules/queue_capped.first_waiting(dag_id="v_dag_id")}};
  more := v_first_waiting IS NOT NULL;
  DELETE FROM asset_dag_run_queue
  WHERE ctid = ANY (ARRAY(
    SELECT ctid
    FROM asset_dag_run_queue
    -- Backwards, since a row's comparison starts a scan of the primary key but does not end one.
    WHERE target_dag_id >= v_dag_id
      AND (target_dag_id, asset_event_id) < (v_dag_id, COALESCE(v_first_waiting, {{rules/common.highest_id()}}))
      -- Each row is asked, since one with a lower id may have committed meanwhile.
      AND NOT {{rules/queue_capped.is_waiting(dag_id="v_dag_id")}}
    ORDER BY target_dag_id DESC, asset_event_id DESC
    FOR UPDATE SKIP LOCKED
  ));
END
$$;

-- name: timed_events()
SELECT e.id, e.timestamp
FROM {{scans.events_of(ids=rules/queue_capped.events(dag_id="v_dag_id", max_events="p_max_events"))}}
