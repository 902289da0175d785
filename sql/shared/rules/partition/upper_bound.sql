-- A partition has no bounds in time.
{{> fragments/end_of_time}}
