-- What is installed, and whether it protects the events.

-- name: ledger()
SELECT name FROM asset_link_migration ORDER BY name

-- name: revision()
SELECT revision, (
  SELECT COUNT(*) FROM ({{model/releases.known()}}) AS known WHERE release_name = :airflow_release AND known.revision = recorded.revision
) > 0 AS is_known_revision
FROM (
  SELECT
    /* if has_revision */ MAX({{spelling.widened(column="version_num")}}) AS revision FROM alembic_version
    /* else has_revision */ NULLIF('', '') AS revision /* end has_revision */
) AS recorded

-- name: protection()
-- Whether the schedulers keep events from being lost. `verdict` names one of the catalogue's sentences.
SELECT verdict IN ('unconsumed', 'queue') AS is_protected, rule, {{times.iso_text(time="noted_at")}} AS noted_at, verdict
FROM (
  SELECT rule, noted_at, CASE WHEN :queue_names_events THEN 'queue' ELSE {{rule_in_use()}} END AS verdict
  FROM ({{last_note()}}) AS noted
) AS judged

-- name: plugin()
-- Whether the schedulers use the plugin, which 3.4 does not need in order to be protected. `verdict` names one of the tab's banners.
SELECT CASE WHEN :has_record AND :has_routines THEN {{rule_in_use()}} ELSE 'not_installed' END AS verdict,
  {{times.iso_text(time="noted_at")}} AS noted_at
FROM ({{last_note()}}) AS noted

-- name: last_note()
SELECT {{inspect/survey.noted_rule()}} AS rule,
  /* if has_record */ {{inspect/survey.last_note()}}
  /* else has_record */ {{times.no_time()}} /* end has_record */ AS noted_at

-- name: rule_in_use()
-- Of that note.
CASE
  WHEN rule IS NULL THEN 'never_noted'
  WHEN noted_at < {{times.seconds_before(time=times.clock(), seconds=model/requeuing.seconds_that_a_rule_stays_noted())}} THEN 'silent'
  ELSE rule
END

-- name: record()
-- What uninstalling would discard.
SELECT
  /* if has_record */ (SELECT COUNT(*) FROM asset_link_mark) /* else has_record */ 0 /* end has_record */ AS recorded_dags,
  /* if has_dismissals */ (SELECT COUNT(*) FROM asset_link_dismissal) /* else has_dismissals */ 0 /* end has_dismissals */ AS dismissals

-- name: our_tables()
-- The ledger comes last.
SELECT table_name AS name
FROM (
  {{catalog.columns(tables="'asset_link_migration', 'asset_link_statement', 'asset_link_run', 'asset_link_stretch', {{model/tables.names()}}")}}
) AS described
GROUP BY table_name
ORDER BY table_name = 'asset_link_migration', table_name
