-- Seconds, unlike days, mean the same in every time zone.
{{> fragments/previous_run}} - make_interval(secs => {{lookback_seconds}})
