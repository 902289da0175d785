-- Dismissals: an operator's word that an event needs no run of a Dag.

-- name: add(dag_id, event_ids, note)
INSERT {{scans.in_utc()}} INTO asset_link_dismissal (dag_id, event_at, event_id, dismissed_at, note)
SELECT {{dag_id}}, e.timestamp, e.id, {{scans.now()}}, {{note}}
FROM {{scans.events_of(ids="SELECT DISTINCT id FROM ({{spelling.numbers(array=event_ids)}}) AS named")}}
WHERE NOT {{rules/record.is_dismissed(dag_id, event_id="e.id", event_at="e.timestamp")}}

-- name: undo(dag_id, event_ids)
DELETE {{scans.in_utc()}} FROM asset_link_dismissal
-- Without IS TRUE, PostgreSQL makes this a join, and reads the whole list for each row.
WHERE dag_id = {{dag_id}} AND {{scans.is_in(value="event_id", set=spelling.numbers(array=event_ids))}} IS TRUE

-- name: prune(dag_id)
-- Those of events that have been cleaned.
DELETE {{scans.in_utc()}} FROM asset_link_dismissal
WHERE dag_id = {{dag_id}} AND (event_at = (SELECT timestamp FROM asset_event WHERE id = event_id)) IS NOT TRUE
