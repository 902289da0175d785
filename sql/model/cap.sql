-- A cap on the events in one run. The run takes the oldest, and the rest stay in Airflow's own queue.

-- name: of_dag(dag_id, max_events, tags)
-- The Dag's cap, where 0 is none. Its tag overrules `max_events`, unless that is wrong or not the only one.
SELECT
  CASE WHEN exemption IS NULL THEN wanted ELSE 0 END AS max_events,
  CASE WHEN wanted > 0 THEN exemption END AS exemption,
  wrong_tag
FROM (
  SELECT
    COALESCE(CASE WHEN COUNT(*) = 1 THEN MIN(tagged_cap) END, {{max_events}}) AS wanted,
    CASE WHEN COUNT(*) > 1 OR MIN(tagged_cap) IS NULL THEN MIN(name) END AS wrong_tag,
    {{exemption(dag_id)}} AS exemption
  FROM (
    SELECT name, {{spelling.count_in(text="TRIM(SUBSTR(name, 20))")}} AS tagged_cap
    FROM ({{tags}}) AS tags
    WHERE LOWER(SUBSTR(name, 1, 19)) = 'max_events_per_run:'
  ) AS tagged
) AS asked

-- name: tags(dag_id)
SELECT name FROM dag_tag WHERE dag_id = {{dag_id}}

-- name: exemption(dag_id)
-- Why the Dag's runs cannot be capped, or NULL: they must be whole, or the rest could not start one by itself.
CASE
  WHEN {{model/releases.is_partitioned(dag_id)}} THEN 'partitioned'
  WHEN {{model/releases.dag_flag(dag_id, column="timetable_asset_gated")}} THEN 'asset_gated'
  WHEN {{model/subscriptions.needs_several_assets(dag_id)}} THEN 'and_condition'
END

-- name: misfit(of_rule)
-- Why the dag_run row `run` cannot be capped, or NULL.
COALESCE(
  {{of_rule}},
  CASE WHEN {{exemption(dag_id="run.dag_id")}} IS NOT NULL THEN 'the Dag cannot be capped; asset_link_cap says why' END
)
