-- A Dag with no alias skips the search of other assets altogether.
EXISTS (SELECT 1 FROM dag_schedule_asset_alias_reference WHERE dag_id = {{dag_id}})
