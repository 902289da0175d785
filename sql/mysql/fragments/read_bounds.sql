-- In UTC, where no hour repeats. Unlike a saved and restored time_zone, the hint survives KILL QUERY.
SELECT /*+ SET_VAR(time_zone = '+00:00') */ lower_bound, upper_bound INTO v_lower_bound, v_upper_bound
FROM (
  {{> fragments/bounds}}
) AS bounds;
