-- One row: the rule takes events later than lower_bound and no later than upper_bound.
SELECT
  {{> rules/{{rule}}/lower_bound}} AS lower_bound,
  {{> rules/{{rule}}/upper_bound}} AS upper_bound
