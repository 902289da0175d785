-- Events whose run has failed, and that no run has finished since.

-- name: events(which_dags)
-- A row for each event and each such run. dag_run_id is NULL once the run is gone. It ends in its WHERE clause.
{{unmended(failures=failures(which_dags))}}

-- name: failures(which_dags)
SELECT run.dag_id, run.id AS dag_run_id, {{model/runs.ended_at(run="run")}} AS failed_at, link.event_id
FROM dag_run AS run
{{scans.join_links_of_run(dag_run_id="run.id")}}
WHERE {{which_dags}} AND run.state = 'failed'
/* if has_record */
UNION ALL
SELECT dags.dag_id, NULL, noted.failed_at, listed.value
FROM (SELECT dag_id FROM dag WHERE {{which_dags}}) AS dags
{{scans.join_in_this_order()}} asset_link_failed_run AS noted ON noted.dag_id = dags.dag_id
  AND (SELECT state = 'failed' AND run_id = noted.run_id FROM dag_run WHERE id = noted.dag_run_id) IS NOT TRUE
{{spelling.join_numbers(array="noted.event_ids")}}
/* end has_record */

-- name: unmended(failures)
SELECT failure.dag_id, failure.dag_run_id, e.id AS event_id, e.timestamp
FROM (
  {{failures}}
) AS failure
{{scans.join_event(event_id="failure.event_id")}}
WHERE {{times.before_deadline(column="e.id")}}
  AND NOT {{model/runs.in_run(dag_id="failure.dag_id", event_id="e.id", that=has_succeeded_since())}}
  /* if has_record */
  AND NOT {{model/mark.is_dismissed(dag_id="failure.dag_id", event_id="e.id", event_at="e.timestamp")}}
  -- Once a later run has had it, that run's outcome is the one that counts, even if the run is gone.
  AND CASE WHEN {{model/mark.exception(dag_id="failure.dag_id", event_id="e.id", event_at="e.timestamp", column=was_replayed_since())}}
    THEN {{model/runs.in_unfinished_run(dag_id="failure.dag_id", event_id="e.id")}} ELSE TRUE END
  /* end has_record */

-- name: has_succeeded_since()
holder.state = 'success' AND {{model/runs.ended_at(run="holder")}} >= failure.failed_at

-- name: was_replayed_since()
state = 'replayed' AND again_at > failure.failed_at
