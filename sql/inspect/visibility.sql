-- What a user of the HTTP API may see, and so act on. The commands set none of these names, and see everything.

-- name: is_visible(event_id)
-- As in Airflow's own lists: not an event of a Dag outside :readable_dags, which a deleted one is, nor one of :hidden_assets.
(
  TRUE
  /* if readable_dags */
  AND (
    SELECT seen.source_dag_id IS NULL OR {{scans.is_in(value=spelling.widened(column="seen.source_dag_id"), set=readable_dags())}}
    FROM asset_event AS seen WHERE seen.id = {{event_id}}
  )
  /* end readable_dags */
  /* if hidden_assets */
  AND (
    SELECT NOT {{scans.is_in(value="seen.asset_id", set=spelling.numbers(array=":hidden_assets"))}}
    FROM asset_event AS seen WHERE seen.id = {{event_id}}
  )
  /* end hidden_assets */
)

-- name: readable_dags()
-- MySQL indexes only text of a known length.
SELECT {{spelling.widened(column="SUBSTR({{spelling.item_text()}}, 1, 250)")}} FROM {{spelling.items(array=":readable_dags")}}

-- name: assets()
-- Those about which the auth manager is asked.
SELECT id AS asset_id, name, uri
FROM asset
/* if needs_every_asset */ /* else needs_every_asset */
WHERE id IN ({{model/subscriptions.assets(dag_id=":dag_id")}}) OR id IN ({{model/subscriptions.assets_of_aliases(dag_id=":dag_id")}})
/* end needs_every_asset */
