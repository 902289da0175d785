-- name: asset_link_cap()
-- Says how many events one run of a Dag may take, by its tag or else by max_events, or why it has no cap.
-- Writes nothing and locks nothing.
PROCEDURE (dag_id dag, max_events count) RETURNS (max_events integer, exemption text, wrong_tag text)
BEGIN
  RETURN {{model/cap.of_dag(dag_id="p_dag_id", max_events="p_max_events", tags=model/cap.tags(dag_id="p_dag_id"))}};
END
