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
