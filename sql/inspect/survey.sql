-- What is asked before any other question. Each column of an answer is a :name for the queries that follow.
-- In these files, a client keeps the text between "if name" and "end name" only where :name is set and not false.
-- A query with nothing left is not run. A column named `error` names one of the catalogue's errors, or is NULL.

-- name: tables()
-- Recognises a release by its structure, which also covers revisions that we have not seen.
SELECT
  found.*,
  CASE
    WHEN queue_names_events THEN 'queue, partition'
    WHEN has_partitions THEN 'window, partition, unconsumed'
    ELSE 'window, unconsumed'
  END AS rules,
  CASE WHEN airflow_release IS NULL THEN CASE WHEN is_airflow_2 THEN 'airflow_2' ELSE 'no_airflow' END END AS error
FROM (
  SELECT
    MAX(schema_name) AS schema_name,
    CASE WHEN {{has_table(table="dagrun_asset_event")}} THEN MAX(release_name) END AS airflow_release,
    {{has_table(table="dataset_event")}} AS is_airflow_2,
    {{has(table="asset_dag_run_queue", column="asset_event_id")}} AS queue_names_events,
    {{has_table(table="asset_partition_dag_run")}} AS has_partitions,
    {{has_table(table="serialized_dag")}} AS has_serialized_dags,
    {{has_table(table="alembic_version")}} AS has_revision,
    {{has_table(table="asset_link_migration")}} AS has_ledger,
    {{has_table(table="asset_link_statement")}} AS has_statements,
    COUNT(DISTINCT CASE WHEN table_name IN ({{model/tables.names()}}) AND readable THEN table_name END) = {{model/tables.count()}} AS has_record,
    {{has_table(table="asset_link_dismissal")}} AS has_dismissals,
    COUNT(DISTINCT CASE WHEN table_name IN ({{model/tables.names()}}) THEN table_name END) = {{model/tables.count()}} AS has_all_our_tables,
    COUNT(CASE WHEN table_name = 'dag_tag' AND readable THEN 1 END) > 0 AS may_read_tags,
    COUNT(CASE WHEN table_name = 'dag_version' AND readable THEN 1 END) > 0 AS may_read_versions,
    -- Teams that this account may not read count as none.
    {{has(table="dag_schedule_asset_reference", column="allow_producer_teams")}}
      AND COUNT(CASE WHEN table_name = 'dag_bundle_team' AND readable THEN 1 END) > 0 AS may_read_teams
  FROM (
    {{catalog.columns(tables=telling_tables())}}
  ) AS described
  LEFT JOIN ({{model/releases.known()}}) AS known ON its_table = table_name AND its_column = column_name
) AS found

-- name: telling_tables()
'alembic_version', 'asset_dag_run_queue', 'asset_link_migration', 'asset_link_statement', 'asset_partition_dag_run',
'dag_bundle_team', 'dag_run', 'dag_schedule_asset_reference', 'dag_tag', 'dag_version', 'dagrun_asset_event', 'dataset_event',
'serialized_dag', {{model/tables.names()}}

-- name: has_table(table)
(COUNT(CASE WHEN table_name = '{{table}}' THEN 1 END) > 0)

-- name: has(table, column)
(COUNT(CASE WHEN table_name = '{{table}}' AND column_name = '{{column}}' THEN 1 END) > 0)

-- name: schedulers()
-- How they link before 3.4: as the caller says, or else as they have noted, or else as the plugin's variable says.
SELECT
  /* if may_read_teams */ EXISTS ({{model/teams.exist()}}) /* else may_read_teams */ FALSE /* end may_read_teams */ AS has_teams,
  NOT {{model/releases.has(since=model/releases.alias_events_are_linked_since(), release_name=":airflow_release")}}
    AND linking = 'stock' AS ignores_aliases,
  linking = 'unconsumed' AS unconsumed,
  -- Only then do replays and dismissals count.
  linking IN ('unconsumed', 'queue') AND :has_record AS is_linked_by_us,
  :has_record AND :may_read_versions AS may_read_changes,
  {{lookback()}} AS lookback,
  -- Going on would report what has been delivered or dismissed.
  CASE WHEN :has_dismissals AND NOT :has_record THEN 'no_record' END AS error
FROM (
  -- With no routines to call, the plugin leaves Airflow's window in place.
  SELECT COALESCE(:rule, {{noted_rule()}}, CASE WHEN :has_ledger THEN {{plugins_rule()}} END, 'stock') AS linking
) AS told

-- name: plugins_rule()
-- Here `stock` means that Airflow links alone. The plugin's option `rule = stock` instead has it call our window routine.
CASE :plugin_rule WHEN 'stock' THEN 'window' ELSE :plugin_rule END

-- name: noted_rule()
-- The weakest of those in use. A run that Airflow has since linked alone shows that the plugin has been turned off.
/* if has_record */
(
  SELECT CASE
    WHEN COUNT(*) = 0 THEN NULL
    WHEN {{has_run_made_alone()}} THEN 'stock'
    ELSE COALESCE(MIN(CASE WHEN rule IN ('stock', 'window') THEN rule END), MAX(rule))
  END
  FROM asset_link_scheduler
  WHERE noted_at > {{times.seconds_before(time=last_note(), seconds="15")}}
)
/* else has_record */ NULL /* end has_record */

-- name: last_note()
(SELECT MAX(noted_at) FROM asset_link_scheduler)

-- name: has_run_made_alone()
EXISTS (
  SELECT 1
  FROM (SELECT id, dag_id, run_type, queued_at, clear_number FROM dag_run ORDER BY id DESC LIMIT 200) AS run
  WHERE run_type = 'asset_triggered' AND clear_number = 0 AND queued_at > {{last_note()}}
    AND NOT EXISTS (SELECT 1 FROM asset_link_mark WHERE dag_id = run.dag_id AND (linked_at >= queued_at OR dag_run_id >= run.id))
    AND NOT {{model/releases.is_partitioned(dag_id="run.dag_id")}}
)

-- name: lookback()
COALESCE(:lookback_seconds, :plugin_lookback_seconds, 3600)

-- name: cap(dag_id)
{{model/cap.of_dag(dag_id, max_events=option_of_cap(), tags=readable_tags(dag_id))}}

-- name: option_of_cap()
-- The plugin's default holds where it links, unless by Airflow's own rule.
COALESCE(:plugin_max_events, CASE WHEN :is_linked_by_us AND COALESCE(:plugin_rule, '') NOT IN ('stock', 'window') THEN 10000 ELSE 0 END)

-- name: readable_tags(dag_id)
/* if may_read_tags */ {{model/cap.tags(dag_id)}} /* else may_read_tags */ SELECT '' AS name /* end may_read_tags */

-- name: state(dag_id, event_id, event_at)
-- As model/mark has it, or NULL where we have no tables.
/* if has_record */ {{model/mark.state(dag_id, event_id, event_at)}} /* else has_record */ NULLIF('', '') /* end has_record */

-- name: of_mark(dag_id, column)
-- One of the mark's times.
/* if has_record */ {{model/mark.of_dag(dag_id, column)}}
/* else has_record */ {{times.no_time()}} /* end has_record */

-- name: dag()
/* if dag_id */
SELECT {{no_dag_error(name=":dag_id")}} AS error, :dag_id AS unknown_dag, {{in_another_case(name=":dag_id")}} AS similar_dag
WHERE {{is_no_dag(name=":dag_id")}}
/* end dag_id */

-- name: no_dag_error(name)
CASE WHEN {{in_another_case(name)}} IS NULL THEN 'no_dag' ELSE 'no_dag_but_similar' END

-- name: is_no_dag(name)
NOT EXISTS (SELECT 1 FROM dag WHERE {{spelling.widened(column="dag_id")}} = {{name}})

-- name: in_another_case(name)
(SELECT MIN(dag_id) FROM dag WHERE LOWER({{spelling.widened(column="dag_id")}}) = LOWER({{name}}))

-- name: dags()
-- A pattern that matches nothing would make an alert that never fires. A lone Dag is then found by its key.
/* if dags */
SELECT
  CASE WHEN unknown_dag IS NOT NULL THEN {{no_dag_error(name="unknown_dag")}} END AS error,
  unknown_dag,
  {{in_another_case(name="unknown_dag")}} AS similar_dag,
  (SELECT CASE WHEN COUNT(*) = 1 THEN MIN(dag_id) END FROM ({{matching(patterns=":dags")}}) AS matching) AS dag_id
FROM (
  SELECT MIN({{spelling.item_text()}}) AS unknown_dag
  FROM {{spelling.items(array=":dags")}}
  WHERE (SELECT COUNT(*) FROM dag WHERE {{is_matched()}}) = 0
) AS patterns
/* end dags */

-- name: asked_for(dag_id)
-- Whether the caller asked about this Dag.
(
  /* if dag_id */ {{dag_id}} = :dag_id /* else dag_id */
    /* if dags */ {{dag_id}} IN ({{matching(patterns=":dags")}}) /* else dags */ TRUE /* end dags */
  /* end dag_id */
  /* if skip_dags */ AND {{dag_id}} NOT IN ({{matching(patterns=":skip_dags")}}) /* end skip_dags */
)

-- name: matching(patterns)
SELECT dag.dag_id FROM dag WHERE (SELECT COUNT(*) FROM {{spelling.items(array=patterns)}} WHERE {{is_matched()}}) > 0

-- name: is_matched()
{{spelling.matches(text="dag.dag_id", pattern=spelling.item_text())}}
