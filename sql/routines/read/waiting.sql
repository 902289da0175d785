-- name: asset_link_waiting()
-- Counts up to most_events of the events that wait for a Dag's next run, and gives the time of the oldest.
-- Writes nothing and locks nothing. Airflow 3.0 to 3.3.
PROCEDURE (dag_id dag, unconsumed boolean, most_events count) RETURNS (events integer, oldest text)
DECLARE
  {{model/outlook.variables(outlook="v_outlook")}}
BEGIN
  {{model/releases.require_queue_of_assets(rule="window")}}
  {{model/outlook.of_dag(dag_id="p_dag_id", dag_run_id="0", catchup="FALSE", is_by_mark="p_unconsumed", is_by_queue="FALSE")}}
  INTO {{model/outlook.fields(outlook="v_outlook")}};

  RETURN SELECT COUNT(*) AS events, {{times.iso_text(time="MIN(since)")}} AS oldest
  FROM (
    SELECT {{model/fates.waiting_since(dag_id="p_dag_id")}} AS since
    FROM {{scans.events_of(ids=spelling.each_once(ids=model/outlook.ahead(dag_id="p_dag_id", outlook="v_outlook", most_events="p_most_events")))}}
    WHERE NOT v_outlook_is_partitioned AND {{model/outlook.is_owed(dag_id="p_dag_id", outlook="v_outlook", is_allowed="TRUE")}}
    LIMIT p_most_events
  ) AS waiting;
END
