-- Date functions round to milliseconds, so the fraction is cut off and put back.
(
  SELECT datetime(substr(previous, 1, 19), -{{lookback_seconds}} || ' seconds') || substr(previous, 20)
  FROM (SELECT {{> fragments/previous_run}} AS previous)
)
