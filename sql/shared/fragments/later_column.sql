-- A column that only later releases have. Where it is missing, its name resolves to the outer `otherwise`.
(
  SELECT (SELECT {{column}} FROM {{table}} AS later WHERE later.{{key}} = {{value}})
  FROM (SELECT {{otherwise}} AS {{column}}) AS earlier_release
)
