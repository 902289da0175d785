-- Which Dags a link would have to wait for. A scheduler asks once it has waited, and serves the others.

-- name: asset_link_locked_dags()
-- Lists the Dags whose mark, or oldest owed event, another transaction has locked. It finds out by locking
-- those of all the others, so end the transaction at once. Writes nothing.
PROCEDURE () RETURNS (dag_ids text)
BEGIN
  RETURN SELECT {{spelling.json_list(item="mark.dag_id")}} AS dag_ids
  FROM asset_link_mark AS mark
  WHERE (SELECT 1 FROM asset_link_mark AS own WHERE own.dag_id = mark.dag_id {{steps.for_update_skip_locked()}}) IS NULL
    OR {{oldest_owed(locking="")}} <> COALESCE({{oldest_owed(locking=steps.for_update_skip_locked())}}, 0);
END

-- name: oldest_owed(locking)
(
  SELECT event_id FROM asset_link_exception AS noted
  WHERE noted.state = 'owed' AND noted.dag_id = mark.dag_id
  ORDER BY event_at, event_id
  LIMIT 1 {{locking}}
)
