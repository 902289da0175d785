# For Prometheus's rule_files. The same rules serve StatsD and OpenTelemetry, which adds _total to a counter.
groups:
  - name: asset_link
    rules:
      - alert: AssetLinkAbsent
        expr: absent(airflow_asset_link_active)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: No scheduler reports the plugin. It is off or not installed, or no scheduler runs.

      - alert: AssetLinkInactive
        expr: min(min_over_time(airflow_asset_link_active[2m])) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A scheduler cannot use its routines. Its log says why.

      - alert: AssetLinkApiServerInactive
        expr: min(airflow_asset_link_api_server_active) == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: An API server cannot use its routine. Its log says why.

      - alert: AssetLinkStandingAside
        expr: >
          max by (feature) (label_replace(
            {__name__=~"airflow_asset_link_standing_aside_.+"},
            "feature", "$1", "__name__", "airflow_asset_link_standing_aside_(.+)"
          )) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The feature {{ $labels.feature }} stands aside. The log says why, at start-up.

      - alert: AssetLinkWrongOption
        expr: max(airflow_asset_link_wrong_options) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: An [asset_link] option is wrong, and counts as its default. The log names it, at start-up.

      - alert: AssetLinkRuleLost
        expr: min(airflow_asset_link_rule) == 0 and max(max_over_time(airflow_asset_link_rule[1d])) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A scheduler is back on Airflow's window. Check its log, and [asset_link] rule and mode.

      # A counter appears with its first count, which increase() does not see.
      - alert: AssetLinkEventsStranded
        expr: >
          sum by (dag_id) (
            increase({__name__=~"airflow_asset_link_events_stranded(_total)?"}[15m]) > 0
            or (
              {__name__=~"airflow_asset_link_events_stranded(_total)?"}
              unless last_over_time({__name__=~"airflow_asset_link_events_stranded(_total)?"}[1h] offset 15m)
            )
          )
        labels: { severity: warning }
        annotations:
          summary: Events have no run and no queue row. The scheduler's log names the Dag and the cure.

      # The alerts by Dag are silent for one that is paused, draining or gone.
      - alert: AssetLinkEventsWaitTooLong
        expr: >
          min by (dag_id) (last_over_time(airflow_asset_link_oldest_waiting_seconds[10m])) > 3600
          unless on (dag_id) last_over_time(airflow_asset_link_dag_switched_off[10m]) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An event has waited over an hour. Run airflow-asset-link explain --dag {{ $labels.dag_id }}

      - alert: AssetLinkBacklog
        expr: >
          min by (dag_id) (last_over_time(airflow_asset_link_events_waiting[10m])) >= 5000
          unless on (dag_id) last_over_time(airflow_asset_link_dag_switched_off[10m]) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} events wait for {{ $labels.dag_id }}."

      - alert: AssetLinkEventsFailed
        expr: >
          min by (dag_id) (last_over_time(airflow_asset_link_events_failed[10m])) > 0
          unless on (dag_id) last_over_time(airflow_asset_link_dag_switched_off[10m]) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} events have failed. Run airflow-asset-link events --dag {{ $labels.dag_id }} --fate failed"

      - alert: AssetLinkEventsLost
        expr: >
          min by (dag_id) (last_over_time(airflow_asset_link_events_lost[10m])) > 0
          unless on (dag_id) last_over_time(airflow_asset_link_dag_switched_off[10m]) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} events are lost. Run airflow-asset-link audit --dag {{ $labels.dag_id }}"

      # It fires once the Dag is switched on again, which is when somebody has to choose.
      - alert: AssetLinkEventsPaused
        expr: >
          min by (dag_id) (last_over_time(airflow_asset_link_events_paused[10m])) > 0
          unless on (dag_id) last_over_time(airflow_asset_link_dag_switched_off[10m]) == 1
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "{{ $value }} events came while {{ $labels.dag_id }} was paused. Requeue or dismiss them with --fate paused."

      - alert: AssetLinkFailing
        expr: sum(increase({__name__=~"airflow_asset_link_failures(_total)?"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The plugin's calls keep failing. The log has the database's message.

      - alert: AssetLinkFallingBack
        expr: sum(increase({__name__=~"airflow_asset_link_fallbacks(_total)?"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Work keeps being left to Airflow, which loads every event.
