-- Links a run to its Dag's queued events, and with p_catchup to its backlog, less those that the Dag
-- has consumed. Then deletes the queue rows that are spent. Airflow 3.4, batched and asset-gated Dags.
{{let rule="queue" dag_run_id="p_dag_run_id" catchup="p_catchup" last_queued_id="v_last_queued_id"}}
{{let dag_id="v_dag_id" run_after="v_run_after" lower_bound="v_lower_bound" upper_bound="v_upper_bound"}}
CREATE OR REPLACE PROCEDURE asset_link_queue(
  p_dag_run_id bigint,
  p_catchup boolean,
  INOUT linked integer DEFAULT NULL,
  INOUT consumed integer DEFAULT NULL
)
LANGUAGE plpgsql
{{> fragments/settings}}
AS $$
DECLARE
  v_dag_id text;
  v_run_after timestamptz;
  v_misfit text;
  v_lower_bound timestamptz;
  v_upper_bound timestamptz;
  v_last_queued_id bigint;
BEGIN
  {{> guards/require_id argument="dag_run_id"}}
  {{> guards/require_boolean argument="catchup"}}
  {{> rules/queue/schema}}
  {{> guards/require_transaction}}

  {{> guards/lock_dag}}
  {{> guards/require_run}}
  {{> guards/stop_if_linked}}

  -- As Airflow does, take queued events up to the highest row that nobody else holds.
  SELECT asset_event_id INTO v_last_queued_id
  FROM asset_dag_run_queue
  WHERE target_dag_id = v_dag_id
  ORDER BY asset_event_id DESC
  LIMIT 1
  FOR UPDATE SKIP LOCKED;
  v_last_queued_id := COALESCE(v_last_queued_id, 0);

  {{> fragments/read_bounds}}
  {{> fragments/insert_links}}

  DELETE FROM asset_dag_run_queue
  WHERE ctid = ANY (ARRAY(
    SELECT ctid
    FROM asset_dag_run_queue
    WHERE target_dag_id = v_dag_id AND {{> rules/queue/spent}}
    FOR UPDATE SKIP LOCKED
  ));
END
$$;
