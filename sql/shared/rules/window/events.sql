-- The window rule, Airflow 3.0 to 3.3: the Dag's direct and alias events between the bounds.
-- As in Airflow, name and URI references play no part, and consumed events are not left out.
{{> fragments/scheduled_events assets="{{> fragments/direct_assets}}"}}
