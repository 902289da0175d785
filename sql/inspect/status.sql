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
UNION {{rules/record.rights()}}
/* if incomplete_routine */ /* else incomplete_routine */
UNION {{rules/tables.rights()}}
/* end incomplete_routine */
/* if queue_names_events */
UNION SELECT * FROM ({{rules/queue.rights()}}) AS for_queue
  /* if incomplete_routine */ WHERE SUBSTR(table_name, 1, 11) <> 'asset_link_' /* end incomplete_routine */
/* else queue_names_events */
UNION {{rules/window.rights()}}
UNION {{rules/unconsumed.rights()}}
UNION SELECT * FROM ({{rules/teams.rights()}}) AS for_teams WHERE :airflow_release = '3.3'
/* end queue_names_events */
/* if has_partitions */
UNION {{rules/partition.rights()}}
/* end has_partitions */

-- name: protection()
-- Whether the schedulers keep events from being lost. `verdict` names one of the catalogue's sentences.
SELECT verdict IN ('unconsumed', 'queue') AS is_protected, rule, {{times.iso_text(time="noted_at")}} AS noted_at, verdict
FROM (
  SELECT rule, noted_at, CASE
    WHEN :queue_names_events THEN 'queue'
    WHEN rule IS NULL THEN 'never_noted'
    WHEN noted_at < {{times.seconds_before(time=times.clock(), seconds=rules/tend.note_seconds())}} THEN 'silent'
    ELSE rule
  END AS verdict
  FROM (
    SELECT {{inspect/survey.noted_rule()}} AS rule,
      /* if has_record */ {{inspect/survey.last_note()}}
      /* else has_record */ {{inspect/survey.no_time()}} /* end has_record */ AS noted_at
  ) AS noted
) AS judged

-- name: record()
-- What uninstalling would discard.
SELECT
  /* if has_record */ (SELECT COUNT(*) FROM asset_link_mark) /* else has_record */ 0 /* end has_record */ AS recorded_dags,
  /* if has_dismissals */ (SELECT COUNT(*) FROM asset_link_dismissal) /* else has_dismissals */ 0 /* end has_dismissals */ AS dismissals

-- name: our_tables()
-- The ledger comes last.
SELECT table_name AS name
FROM (
  {{catalog.columns(tables="'asset_link_migration', 'asset_link_statement', 'asset_link_run', 'asset_link_stretch', {{rules/tables.names()}}")}}
) AS described
GROUP BY table_name
ORDER BY table_name = 'asset_link_migration', table_name
