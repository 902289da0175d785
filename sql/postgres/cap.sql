-- name: routine()
-- Says how many events one run of a Dag may take, by its tag or else by p_max_events, or why it has no cap.
-- Writes nothing and locks nothing.
CREATE OR REPLACE PROCEDURE asset_link_cap(
  p_dag_id text,
  p_max_events bigint,
  INOUT max_events integer DEFAULT NULL,
  INOUT exemption text DEFAULT NULL,
  INOUT wrong_tag text DEFAULT NULL
)
LANGUAGE plpgsql
{{scans.settings()}}
AS $$
#variable_conflict use_column
BEGIN
  {{guards.require_text(argument="dag_id")}}
  {{guards.require_count(argument="max_events")}}

  {{rules/cap.of_dag(dag_id="p_dag_id", max_events="p_max_events", tags=rules/cap.tags(dag_id="p_dag_id"))}}
  INTO max_events, exemption, wrong_tag;
END
$$;
