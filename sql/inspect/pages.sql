-- The selected events, a page at a time and in the order of their ids, for the HTTP API and the tab.
-- Finding ids is cheap and judging them is not, so a client judges them in batches, and can stop after any.

-- name: nearest_ids()
-- Of any Dag's events. A Dag with a long history or backlog mostly fills a page from these, and the rest is then not read.
/* if event_ids */ /* else event_ids */
{{next_of(ids="SELECT id FROM asset_event WHERE :needs_history OR :needs_waiting OR :needs_undelivered", how_many="2000")}}
/* end event_ids */

-- name: next_ids()
-- Among them is every selected event, up to the last. One may come twice.
{{next_of(ids=inspect/selection.candidates_with_repeats(), how_many="200000")}}

-- name: next_of(ids, how_many)
SELECT {{spelling.json_list(item="id")}} AS ids, COUNT(*) = {{how_many}} AS has_more
FROM (
  SELECT id FROM ({{ids}}) AS candidate
  WHERE {{times.before_deadline(column="id")}} /* if cursor */ AND id /* if newest_first */ < /* else newest_first */ > /* end newest_first */ :cursor /* end cursor */
  ORDER BY id {{direction()}}
  LIMIT {{how_many}}
) AS next_ids

-- name: direction()
/* if newest_first */ DESC /* end newest_first */

-- name: batch()
-- The selected events among :event_ids.
{{inspect/events.with_fates(ids=inspect/selection.named(), more_columns=details(), order="selected.id {{direction()}}")}}

-- name: details()
, asset.uri AS asset_uri, {{model/releases.text_of_event(column="partition_key")}} AS partition_key,
/* if has_record */
CASE fate WHEN 'dismissed' THEN (
  SELECT note FROM asset_link_dismissal WHERE dag_id = :dag_id AND event_at = {{times.as_key(time="e.timestamp")}} AND event_id = e.id
) END
/* else has_record */ NULL /* end has_record */ AS note

-- name: time_of_cursor()
SELECT {{times.iso_text(time="timestamp")}} AS searched_to FROM asset_event WHERE id = :cursor
