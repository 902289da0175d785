-- Which of the Dag's events `events`, `requeue` and `dismiss` take: those that fit :fate, :match, :event_ids, :since and :until.

-- name: request()
-- Which kinds of event need be looked at.
SELECT
  {{is_wanted(fate="'failed'")}} AS needs_failed,
  {{is_wanted(fate="'paused'")}} OR {{is_wanted(fate="'lost'")}} AS needs_undelivered,
  {{is_wanted(fate="'waiting'")}} AS needs_waiting,
  {{is_wanted(fate="'running'")}} AS needs_running,
  {{is_wanted(fate="'dismissed'")}} AND :has_record AS needs_dismissed,
  {{is_wanted(fate="'processed'")}} OR {{is_wanted(fate="'lost'")}} AS needs_history,
  NULL AS page_end

-- name: is_wanted(fate)
(
  /* if fate */ {{spelling.json_lists(json=":fate", text=typed(fate))}} /* else fate */ NOT :failed /* end fate */
  OR (:failed AND {{fate}} = 'failed')
)

-- name: typed(fate)
{{spelling.long_text(text=fate)}}

-- name: is_asked(event_id, time)
-- All of the selection but the fate.
{{fits_all_but_ids(event_id, time)}}
/* if event_ids */ AND {{scans.is_in(value=event_id, set=named())}} IS TRUE /* end event_ids */

-- name: fits_all_but_ids(event_id, time)
-- A user of the HTTP API searches payloads with their secrets masked, which only Airflow can do. That search gives :matched_ids.
{{inspect/audit/common.in_span(time)}} AND {{inspect/visibility.is_visible(event_id)}}
/* if matched_ids */
AND {{scans.is_in(value=event_id, set=spelling.numbers(array=":matched_ids"))}} IS TRUE
/* else matched_ids */ /* if match */
AND (
  SELECT {{scans.is_in(value="sought.asset_id", set=assets_with_the_text())}}
    OR {{spelling.contains(text=spelling.json_text(json="sought.extra"), pattern=":match")}}
  FROM asset_event AS sought
  WHERE sought.id = {{event_id}}
)
/* end match */ /* end matched_ids */

-- name: assets_with_the_text()
SELECT id FROM asset WHERE {{spelling.contains(text="name", pattern=":match")}} OR {{spelling.contains(text="uri", pattern=":match")}}

-- name: named()
{{spelling.each_once(ids=spelling.numbers(array=":event_ids"))}}

-- name: among(ids)
-- (id, timestamp, fate) of the selected events that the query `ids` names.
SELECT id, timestamp, fate
FROM (
  SELECT e.id, e.timestamp, {{inspect/outlook.fate()}} AS fate
  FROM {{scans.events_of(ids)}}
  WHERE {{is_asked(event_id="e.id", time="e.timestamp")}}
  LIMIT {{spelling.highest_id()}} -- Or the fate is worked out again wherever it is named.
) AS judged
WHERE fate IS NOT NULL AND {{is_wanted(fate="fate")}}

-- name: candidates()
-- Ids among which is every selected event. The history is read only for the fates that need it.
/* if event_ids */ {{named()}} /* else event_ids */ SELECT DISTINCT id FROM ({{of_wanted_kinds()}}) AS kinds /* end event_ids */

-- name: candidates_with_repeats()
/* if event_ids */ {{named()}} /* else event_ids */ {{of_wanted_kinds()}} /* end event_ids */

-- name: of_wanted_kinds()
/* if needs_undelivered */
{{model/fates.undelivered(dag_id=":dag_id", outlook=":outlook", most_events=spelling.highest_id())}}
/* else needs_undelivered */ /* if needs_waiting */
{{model/outlook.ahead(dag_id=":dag_id", outlook=":outlook", most_events=spelling.highest_id())}}
/* else needs_waiting */ SELECT 0 AS id /* end needs_waiting */ /* end needs_undelivered */
/* if needs_waiting */
{{inspect/outlook.queued(most_events=spelling.highest_id())}}
{{inspect/outlook.catchups_backlog(most_events=spelling.highest_id())}}
/* end needs_waiting */
/* if needs_failed */
UNION ALL
SELECT event_id FROM ({{model/fates.failures(which_dags="dag_id = :dag_id")}}) AS failures
/* end needs_failed */
/* if needs_running */
UNION ALL
{{in_unfinished_runs()}}
/* end needs_running */
/* if needs_dismissed */
UNION ALL
SELECT event_id FROM asset_link_dismissal WHERE dag_id = :dag_id
/* end needs_dismissed */
/* if needs_history */
UNION ALL
{{on_its_assets(since=since(), until=until())}}
UNION ALL
{{scans.links_of_dag(dag_id=":dag_id")}}
/* end needs_history */

-- name: in_unfinished_runs()
SELECT link.event_id
FROM dag_run AS run
{{scans.join_links_of_run(dag_run_id="run.id")}}
WHERE run.dag_id = :dag_id AND run.state IN ('queued', 'running')

-- name: since()
{{times.typed(time="COALESCE(:since, {{times.beginning_of_time()}})")}}

-- name: until()
{{times.typed(time="COALESCE(:until, {{times.end_of_time()}})")}}

-- name: on_its_assets(since, until)
SELECT id FROM ({{scans.events_in(ranges="SELECT asset_id, {{since}} AS since, {{until}} AS until FROM ({{inspect/outlook.all_assets()}}) AS assets")}}) AS e

-- name: ids()
-- For a command that writes, which then takes just these.
SELECT {{spelling.json_list(item="id")}} AS event_ids
FROM (
  {{among(ids=candidates())}}
) AS selected

-- name: end_of_first_page()
-- A long listing starts with the events up to this time, so that its first rows need not wait for the rest. NULL for a short one.
/* if event_ids */ /* else event_ids */
SELECT CASE WHEN COUNT(*) = 1000 AND (:needs_history OR :needs_waiting) THEN {{times.bindable(time="MAX(e.timestamp)")}} END AS page_end
FROM {{scans.events_of(ids=first_thousand())}}
/* end event_ids */

-- name: first_thousand()
{{on_its_assets(since=page_start(), until=until())}} LIMIT 1000

-- name: page_start()
/* if needs_history */ {{since()}} /* else needs_history */ {{times.typed(time=":outlook_event_at")}} /* end needs_history */

-- name: first_page()
{{on_its_assets(since=page_start(), until=times.typed(time=":page_end"))}}
/* if has_record */
UNION
SELECT event_id FROM asset_link_exception WHERE state = 'owed' AND dag_id = :dag_id AND event_at <= :page_end
/* end has_record */

-- name: other_pages()
SELECT id FROM ({{candidates()}}) AS candidate
/* if page_end */ WHERE NOT {{scans.is_in(value="id", set=first_page())}} /* end page_end */

-- name: why_none()
-- `reason` names one of the catalogue's remarks. The events are some of those that only lack a subscription.
SELECT
  CASE WHEN COUNT(*) > 0 THEN 'before_subscription' ELSE 'none_selected' END AS reason,
  {{spelling.json_list(item="id")}} AS event_ids
FROM (
  SELECT e.id
  FROM {{scans.events_of(ids=on_its_assets(since=since(), until="COALESCE({{newest_row_at()}}, {{since()}})"))}}
  WHERE :again AND NOT :failed /* if fate */ AND FALSE /* end fate */ AND {{is_asked(event_id="e.id", time="e.timestamp")}}
    AND {{model/outlook.reaches(dag_id=":dag_id", outlook=":outlook")}} AND NOT {{model/subscriptions.was_subscribed(dag_id=":dag_id")}}
  LIMIT 10000
) AS earlier

-- name: newest_row_at()
(SELECT MAX(created_at) FROM ({{model/subscriptions.schedule_rows(which_dags="dag_id = :dag_id")}}) AS schedule_row)
