# For statsd_exporter. "airflow" is [metrics] statsd_prefix.
# Put these before your other regular expressions. A glob that matches wins wherever it stands, so narrow any such.
mappings:
  # Plain StatsD has no tags, so the Dag comes in the name.
  - match: '^airflow\.asset_link\.(events_(?:waiting|paused|failed|lost)|oldest_waiting_seconds|dag_switched_off)\.(.+)$'
    match_type: regex
    name: airflow_asset_link_${1}
    labels:
      dag_id: ${2}
    ttl: 15m
  # Without a ttl, the exporter would go on showing the last value of a process that has gone.
  - match: '^airflow\.asset_link\.(.+)$'
    match_type: regex
    match_metric_type: gauge
    name: airflow_asset_link_${1}
    ttl: 5m
  - match: '^airflow\.asset_link\.(.+)$'
    match_type: regex
    match_metric_type: counter
    name: airflow_asset_link_${1}
