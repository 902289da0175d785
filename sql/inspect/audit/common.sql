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
-- Folds the rows of `flagged` into findings, and returns the first rows of each that the caller wants. Its advice names their events.
SELECT
  place, kind, dag_id, certain, cause, total AS count, event_id, dag_run_id,
  {{times.iso_text(time="earliest")}} AS earliest,
  {{times.iso_text(time="latest")}} AS latest,
  CASE WHEN kind IN ('split_partition', 'stuck_partition') THEN subject END AS partition_key,
  {{remedy()}} AS remedy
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

-- name: remedy()
-- Which of the catalogue's remedies follows the sentence for the cause, if any.
CASE
  WHEN cause = 'left_schedule' AND kind <> 'empty_run' THEN cause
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
SELECT DISTINCT dag_id
FROM (
  {{model/subscriptions.schedule_rows(which_dags=inspect/survey.asked_for(dag_id="dag_id"))}}
) AS scheduled
/* end needs_catchup_dags */

-- name: has_catchup()
(dag_id IN ({{inspect/survey.matching(patterns=":catchup_dags")}}))
