SELECT bounds.lower_bound, bounds.upper_bound INTO v_lower_bound, v_upper_bound
FROM (
  {{> fragments/bounds}}
) AS bounds;
