{{> fragments/previous_run}} - INTERVAL {{lookback_seconds}} SECOND
