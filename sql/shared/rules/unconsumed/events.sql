-- The opt-in rule for Airflow 3.0 to 3.3: every route counts, and an event goes to one run only.
SELECT visible.id, visible.timestamp
FROM (
  {{> fragments/scheduled_events assets="{{> fragments/subscribed_assets}}"}}
) AS visible
WHERE NOT {{> fragments/consumed event_id="visible.id"}}
