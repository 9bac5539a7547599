# Prometheus alert rules for a scrape job named "freshet". docs/operations.md says what to do about each.
groups:
  - name: freshet
    rules:
      - alert: FreshetDown
        expr: up{job="freshet"} == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Freshet gives no metrics: it is down, or waits for room on its disk" }

      - alert: FreshetRestarting
        expr: changes(process_start_time_seconds{job="freshet"}[15m]) > 2
        labels: { severity: warning }
        annotations: { summary: "Freshet starts again and again" }

      - alert: FreshetNotReady
        expr: freshet_ready == 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Freshet is still replaying its log" }

      - alert: FreshetServerDown
        expr: freshet_server_up == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.server }} is down or full" }

      - alert: FreshetLagging
        expr: freshet_lag_seconds > 60
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Answers are over a minute behind the log" }

      - alert: FreshetRefusingInput
        expr: sum by (job, instance) (rate(freshet_http_request_seconds_count{status=~"429|503"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Requests keep getting 429 or 503" }

      # increase() would miss the first failure, with which the series begins.
      - alert: FreshetFailingRequests
        expr: >
          freshet_http_request_seconds_count{status="500"}
          unless freshet_http_request_seconds_count offset 15m == freshet_http_request_seconds_count
        labels: { severity: warning }
        annotations: { summary: "A request to {{ $labels.route }} has failed: the log has the cause" }

      - alert: FreshetQueriesTimingOut
        expr: sum by (job, instance) (increase(freshet_http_request_seconds_count{status="504"}[15m])) > 3
        labels: { severity: warning }
        annotations: { summary: "Queries are stopped at the time limit" }

      - alert: FreshetDiskFilling
        expr: >
          freshet_disk_free_bytes / freshet_disk_size_bytes < 0.15
          or predict_linear(freshet_disk_free_bytes[1h], 6 * 3600) < 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "The data folder's disk is nearly full, or will be within six hours" }

      - alert: FreshetGroupShrunk
        expr: freshet_group_processes < max_over_time(freshet_group_processes[1h])
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "A process has left the group, and not come back" }

      - alert: FreshetMysqlBehind
        expr: freshet_mysql_behind_bytes > 100 * 1024 * 1024
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Freshet is over 100 MiB behind the binlog" }

      - alert: FreshetDeadLetters
        expr: delta(freshet_dead_letters[15m]) > 0
        labels: { severity: warning }
        annotations: { summary: "Records could not be used" }

      - alert: FreshetSourceTruncated
        expr: >
          freshet_skipped_total{kind="truncate"}
          unless freshet_skipped_total offset 1h == freshet_skipped_total
        labels: { severity: critical }
        annotations: { summary: "A source table was truncated, and answers still count its rows" }

      - alert: FreshetCheckFailing
        expr: freshet_check_failing == 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "The quality check {{ $labels.check }} fails" }

      - alert: FreshetRouteStopped
        expr: freshet_route_stopped == 1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "The route of {{ $labels.table }} has stopped" }

      - alert: FreshetRebuildStuck
        expr: freshet_rebuild_stuck == 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "A rebuild has failed, or waits for freshet rebuild" }
