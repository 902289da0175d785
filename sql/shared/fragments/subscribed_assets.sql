-- The assets in the Dag's schedule, and those that it refers to by name or URI.
SELECT DISTINCT asset_id
FROM (
  {{> fragments/asset_subscriptions which_dags="dag_id = {{dag_id}}"}}
) AS subscription
