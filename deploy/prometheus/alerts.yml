# Every Stash process reports the same consolidation figures, read from the database: hence `max`.
groups:
  - name: stash
    rules:
      - alert: StashDown
        expr: up{job="stash"} == 0 or absent(up{job="stash"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A Stash process does not answer. Read its log.

      - alert: StashDatabaseUnreachable
        expr: sum(rate(stash_database_errors_total{cause=~"unreachable|lost|read_only"}[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Stash cannot write to PostgreSQL. Run `stash doctor`.

      - alert: StashDiskFull
        expr: sum(increase(stash_database_errors_total{cause="disk_full"}[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: The database's disk is full. Free some space; no restart is needed.

      - alert: StashCallsFailing
        expr: |
          sum(rate(stash_operation_errors_total{status=~"5.."}[5m]))
            / sum(rate(stash_operation_duration_seconds_count[5m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 2% of calls fail on the server's side. Read the servers' logs.

      - alert: StashRecallSlow
        expr: |
          histogram_quantile(0.95,
            sum by (le) (rate(stash_operation_duration_seconds_bucket{operation="recall"}[5m]))
          ) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One recall in 20 takes over a second. Check the CPU and any remote embedder.

      - alert: StashPoolExhausted
        expr: avg_over_time(stash_pool_waiting{pool="main"}[5m]) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Calls queue for database connections. Raise STASH_POOL_SIZE or add a server.

      - alert: StashNoWorker
        expr: max(stash_workers) == 0 and max(stash_backlog_age_seconds) > 1800
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Episodes are waiting and no worker is running. Start `stash worker`.

      - alert: StashBacklogOld
        expr: max by (namespace) (stash_backlog_age_seconds) > 3600
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An episode in {{ $labels.namespace }} has waited over an hour. See `stash stats`.

      - alert: StashRecordsParked
        expr: max by (namespace) (stash_parked_records) > 0
        for: 15m
        labels: { severity: info }
        annotations:
          summary: Consolidation gave up on records in {{ $labels.namespace }}. See `stash list-parked`.

      - alert: StashModelCapNear
        expr: max(stash_llm_calls_today / stash_llm_daily_cap) > 0.9
        labels: { severity: warning }
        annotations:
          summary: Over 90% of today's chat calls are spent. See STASH_REASONER_DAILY_CALLS.
