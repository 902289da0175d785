-- Made from sql/routines/read/locked_dags.sql by "npm run migrations". Never edit it.

CREATE TABLE IF NOT EXISTS asset_link_statement (
  routine TEXT NOT NULL,
  step INTEGER NOT NULL,
  sql TEXT NOT NULL,
  PRIMARY KEY (routine, step)
) WITHOUT ROWID;

DELETE FROM asset_link_statement WHERE routine = 'asset_link_locked_dags';

-- Lists the Dags whose mark, or oldest owed event, another transaction has locked. It finds out by locking
-- those of all the others, so end the transaction at once. Writes nothing.
INSERT INTO asset_link_statement (routine, step, sql) VALUES
('asset_link_locked_dags', 1,
'SELECT json_group_array(mark.dag_id) AS dag_ids
FROM asset_link_mark AS mark
WHERE (SELECT 1 FROM asset_link_mark AS own WHERE own.dag_id = mark.dag_id ) IS NULL
  OR (
    SELECT event_id FROM asset_link_exception AS noted
    WHERE noted.state = ''owed'' AND noted.dag_id = mark.dag_id
    ORDER BY event_at, event_id
    LIMIT 1
  ) <> COALESCE((
    SELECT event_id FROM asset_link_exception AS noted
    WHERE noted.state = ''owed'' AND noted.dag_id = mark.dag_id
    ORDER BY event_at, event_id
    LIMIT 1
  ), 0)');
