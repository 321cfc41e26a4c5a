# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: A process stops answering after ten minutes
    interval: 1m
    input_series:
      - series: up{job="stash", instance="a"}
        values: 1x10 0x20
    alert_rule_test:
      - { alertname: StashDown, eval_time: 11m, exp_alerts: [] }
      - alertname: StashDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, job: stash, instance: a }
            exp_annotations:
              summary: A Stash process does not answer. Read its log.

  - name: A restart of the database passes, and a lasting outage does not
    interval: 1m
    input_series:
      - series: stash_database_errors_total{cause="unreachable"}
        values: 0x3 9x7 19+10x20
    alert_rule_test:
      - { alertname: StashDatabaseUnreachable, eval_time: 7m, exp_alerts: [] }
      - alertname: StashDatabaseUnreachable
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Stash cannot write to PostgreSQL. Run `stash doctor`.

  - name: One write meets a full disk
    interval: 1m
    input_series:
      - series: stash_database_errors_total{cause="disk_full"}
        values: 0x10 1x20
    alert_rule_test:
      - { alertname: StashDiskFull, eval_time: 10m, exp_alerts: [] }
      - alertname: StashDiskFull
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The database's disk is full. Free some space; no restart is needed.

  - name: Callers' mistakes do not count, and the server's do
    interval: 1m
    input_series:
      - series: stash_operation_duration_seconds_count{operation="recall"}
        values: 0+100x30
      - series: stash_operation_errors_total{operation="recall", status="400"}
        values: 0+50x30
      - series: stash_operation_errors_total{operation="recall", status="503"}
        values: 0x15 10+10x15
    alert_rule_test:
      - { alertname: StashCallsFailing, eval_time: 15m, exp_alerts: [] }
      - alertname: StashCallsFailing
        eval_time: 28m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Over 2% of calls fail on the server's side. Read the servers' logs.

  - name: Recall turns slow after a quarter of an hour
    interval: 1m
    input_series:
      - series: stash_operation_duration_seconds_bucket{operation="recall", le="1.0"}
        values: 0+100x15 1550+50x20
      - series: stash_operation_duration_seconds_bucket{operation="recall", le="5.0"}
        values: 0+100x36
      - series: stash_operation_duration_seconds_bucket{operation="recall", le="+Inf"}
        values: 0+100x36
    alert_rule_test:
      - { alertname: StashRecallSlow, eval_time: 15m, exp_alerts: [] }
      - alertname: StashRecallSlow
        eval_time: 33m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: One recall in 20 takes over a second. Check the CPU and any remote embedder.

  - name: A burst passes, and a lasting queue does not
    interval: 1m
    input_series:
      - series: stash_pool_waiting{pool="main"}
        values: 0x3 4 0x10 4x20
    alert_rule_test:
      - { alertname: StashPoolExhausted, eval_time: 12m, exp_alerts: [] }
      - alertname: StashPoolExhausted
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, pool: main }
            exp_annotations:
              summary: Calls queue for database connections. Raise STASH_POOL_SIZE or add a server.

  - name: Consolidation from cron is fine while it keeps up
    interval: 1m
    input_series:
      - series: stash_workers
        values: 0x45
      - series: stash_backlog_age_seconds{namespace="/a"}
        values: 0+60x45
    alert_rule_test:
      - { alertname: StashNoWorker, eval_time: 25m, exp_alerts: [] }
      - alertname: StashNoWorker
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Episodes are waiting and no worker is running. Start `stash worker`.

  - name: Two processes that report one backlog raise one alert
    interval: 1m
    input_series:
      - series: stash_backlog_age_seconds{namespace="/a", instance="a"}
        values: 3000+60x30
      - series: stash_backlog_age_seconds{namespace="/a", instance="b"}
        values: 3000+60x30
    alert_rule_test:
      - { alertname: StashBacklogOld, eval_time: 15m, exp_alerts: [] }
      - alertname: StashBacklogOld
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: /a }
            exp_annotations:
              summary: An episode in /a has waited over an hour. See `stash stats`.

  - name: A record stays parked
    interval: 1m
    input_series:
      - series: stash_parked_records{namespace="/a"}
        values: 0x20 1x20
    alert_rule_test:
      - { alertname: StashRecordsParked, eval_time: 20m, exp_alerts: [] }
      - alertname: StashRecordsParked
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: info, namespace: /a }
            exp_annotations:
              summary: Consolidation gave up on records in /a. See `stash list-parked`.

  - name: The day's calls run out
    interval: 1m
    input_series:
      - series: stash_llm_calls_today
        values: 0+100x20
      - series: stash_llm_daily_cap
        values: 2000x20
    alert_rule_test:
      - { alertname: StashModelCapNear, eval_time: 17m, exp_alerts: [] }
      - alertname: StashModelCapNear
        eval_time: 19m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over 90% of today's chat calls are spent. See STASH_REASONER_DAILY_CALLS.
