-- What every check of the audit shares.

-- name: since(time)
{{time}} >= COALESCE(:since, {{times.beginning_of_time()}}) AND {{times.before_deadline(column=time)}}

-- name: in_span(time)
-- Whether `time` is within the span asked for.
{{since(time)}}
AND {{time}} <= COALESCE(:until, {{times.end_of_time()}})

-- name: longest_stall(time)
-- The earliest timestamp of an event that may still be uncommitted at `time`: an hour before, or the lookback if that is longer.
{{times.seconds_before(time, seconds="(CASE WHEN :lookback > 3600 THEN :lookback ELSE 3600 END)")}}

-- name: summary()
-- Folds the rows of `flagged` into findings, and returns the first rows of each that the caller wants.
-- With :finding, it gives all the events of that one instead, for the command that its advice names.
/* if finding */
SELECT {{spelling.json_list(item="event_id")}} AS event_ids FROM flagged WHERE {{name_of_finding()}} = :finding
/* else finding */
SELECT
  place, kind, dag_id, certain, cause, total AS count, event_id, dag_run_id,
  {{times.iso_text(time="earliest")}} AS earliest,
  {{times.iso_text(time="latest")}} AS latest,
  CASE WHEN kind IN ('split_partition', 'stuck_partition') THEN subject END AS partition_key,
  {{remedy()}} AS remedy,
  -- What the advice selects by. A long finding goes by its name and its end, and a short one by its ids.
  CASE WHEN total > 100 THEN {{name_of_finding()}} END AS finding,
  {{times.iso_text(time=since_asked())}} AS since,
  {{times.iso_text(time=advised_until())}} AS until
FROM (
  SELECT
    flagged.*,
    COUNT(*) OVER finding AS total,
    MIN(happened_at) OVER finding AS earliest,
    MAX(happened_at) OVER finding AS latest,
    ROW_NUMBER() OVER (finding ORDER BY happened_at, event_id, dag_run_id) AS place
  FROM flagged
  WHERE {{times.before_deadline(column="happened_at")}}
  WINDOW finding AS (PARTITION BY kind, dag_id, certain, cause, subject)
) AS numbered
WHERE {{times.before_deadline(column="place")}} AND place <= 100
  /* if certain */ AND certain /* end certain */
  /* if kinds */ AND {{spelling.json_lists(json=":kinds", text="kind")}} /* end kinds */
ORDER BY dag_id, kind, certain DESC, cause, subject, place
/* end finding */

-- name: name_of_finding()
-- As in skipped/uncertain/upgrade.
{{spelling.joined(
  left=spelling.joined(left="kind", right="CASE WHEN certain THEN '/certain' ELSE '/uncertain' END"),
  right="COALESCE({{cause_in_name()}}, '')")}}

-- name: cause_in_name()
{{spelling.joined(left="'/'", right="cause")}}

-- name: since_asked()
{{times.typed(time=":since")}}

-- name: advised_until()
-- Before a clean, a finding's times are cut-offs, which may be just before its events'.
CASE
  WHEN total <= 100 THEN {{times.typed(time=":until")}}
  WHEN {{is_before_clean()}} THEN {{times.just_after(time="latest")}}
  ELSE latest
END

-- name: remedy()
-- Which of the catalogue's remedies follows the sentence for the cause, if any.
CASE
  WHEN cause = 'left_schedule' AND kind NOT IN ('empty_run', 'failed_run') THEN cause
  -- No queue row helps these, and the cause says what does.
  WHEN kind IN ('stranded', 'skipped', 'dropped_by_upgrade')
    AND cause IN ('partition_key', 'no_partition_key', 'unmapped_key', 'dag_gone') THEN NULL
  WHEN kind IN ('stranded', 'skipped') THEN CASE
    -- Under Airflow's own rule, one more trigger would only make one more empty run.
    WHEN cause IN ('reference_ignored', 'alias_ignored') THEN CASE WHEN certain THEN 'ignored' ELSE 'maybe_ignored' END
    WHEN cause IS NOT NULL THEN 'name_them'
    -- From 3.4 a queue row brings any event, however old.
    WHEN kind = 'stranded' OR :queue_names_events THEN CASE WHEN certain THEN 'stranded' ELSE 'maybe_stranded' END
    WHEN certain THEN 'skipped'
    ELSE 'maybe_skipped'
  END
  -- Clearing the run would also repeat those of its events that have been dismissed or processed since.
  WHEN kind = 'failed_run' AND (NOT :is_linked_by_us OR cause IS NOT NULL OR {{model/releases.is_partitioned(dag_id="numbered.dag_id")}}) THEN 'failed_run_to_clear'
  WHEN kind = 'empty_run' AND NOT certain THEN 'maybe_empty_run'
  WHEN kind = 'dropped_by_upgrade' AND NOT certain THEN 'maybe_dropped_by_upgrade'
  WHEN kind IN ('destroyed_by_clean', 'repeated_by_clean') AND NOT certain THEN {{spelling.joined(left="'maybe_'", right="kind")}}
  ELSE kind
END

-- name: mode()
SELECT
  (:before_upgrade AND NOT :queue_names_events) OR {{is_before_clean()}} AS needs_catchup_dags,
  CASE WHEN :before_upgrade AND {{is_before_clean()}} THEN 'two_modes' END AS error

-- name: is_before_clean()
/* if before_clean */ TRUE /* else before_clean */ FALSE /* end before_clean */

-- name: dags_to_read()
-- The Dags whose catchup a check needs, as :catchup_dags. SQL cannot read it from a compressed Dag.
/* if needs_catchup_dags */
SELECT dag_id
FROM (
  {{model/subscriptions.schedule_rows(which_dags=inspect/survey.asked_for(dag_id="dag_id"))}}
) AS scheduled
UNION
SELECT dag_id FROM dag WHERE has_import_errors AND asset_expression IS NOT NULL AND {{inspect/survey.asked_for(dag_id="dag_id")}}
/* end needs_catchup_dags */

-- name: has_catchup()
(dag_id IN ({{inspect/survey.matching(patterns=":catchup_dags")}}))
