-- A partition has no bounds in time.
{{> fragments/beginning_of_time}}
