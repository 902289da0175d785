-- Why the dag_run row `run` cannot take this rule, or NULL.
COALESCE(
  {{> rules/window/misfit}},
  {{> fragments/started_empty}}
)
