{{column}} = {{event_id}}
