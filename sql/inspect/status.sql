-- What is installed, and what an account needs in order to call it.

-- name: ledger()
SELECT name FROM asset_link_migration ORDER BY name

-- name: revision()
SELECT
  revision,
  CASE :airflow_release
    WHEN '3.0' THEN revision IN ('29ce7909c52b', 'fe199e1abd77')
    WHEN '3.1' THEN revision IN ('cc92b33c6709', '509b94a1042d')
    WHEN '3.2' THEN revision = '1d6611b6ab7c'
    WHEN '3.3' THEN revision = 'd2f4e1b3c5a7'
    WHEN '3.4' THEN revision = 'b4f1a7d2c903'
  END IS TRUE AS is_known_revision
FROM (
  SELECT
    /* if has_revision */ MAX(version_num) AS revision FROM alembic_version
    /* else has_revision */ NULL AS revision /* end has_revision */
) AS recorded

-- name: rights()
-- Of every rule that fits this release.
{{rules/events_json.rights()}}
/* if queue_names_events */
UNION {{rules/queue.rights()}}
/* else queue_names_events */
UNION {{rules/window.rights()}}
UNION {{rules/unconsumed.rights()}}
/* end queue_names_events */
/* if has_partitions */
UNION {{rules/partition.rights()}}
/* end has_partitions */

-- name: record_rights()
/* if incomplete_routine */ /* else incomplete_routine */
{{rules/record.rights()}}
/* end incomplete_routine */

-- name: record()
-- What uninstalling would discard.
SELECT
  /* if has_record */
  (SELECT COUNT(DISTINCT dag_id) FROM asset_link_run) AS recorded_dags, (SELECT COUNT(*) FROM asset_link_dismissal) AS dismissals
  /* else has_record */ 0 AS recorded_dags, 0 AS dismissals /* end has_record */

-- name: our_tables()
-- The ledger comes last.
SELECT table_name AS name
FROM (
  {{catalog.columns(tables="'asset_link_migration', 'asset_link_statement', {{inspect/survey.record_tables()}}")}}
) AS described
GROUP BY table_name
ORDER BY table_name = 'asset_link_migration', table_name
