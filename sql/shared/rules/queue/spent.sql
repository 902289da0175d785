-- Whether the Dag is done with a row of its queue. It asks the links, not the last statement, so
-- a row that committed after the insert stays queued.
{{> fragments/consumed event_id="asset_event_id"}}
