# Each alert has a section of its name in docs/operations.md.
groups:
  - name: flashsale
    rules:
      - alert: FlashsaleBacklogOld
        expr: max(flashsale_backlog_age_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Won claims are waiting to be stored."

      - alert: FlashsaleDeadLetters
        expr: max(flashsale_dead_letters) > 0
        labels: {severity: critical}
        annotations:
          summary: "Messages of won claims could not be stored."

      # Times, since increase() misses what a counter counted before its first scrape.
      - alert: FlashsaleOrdersRejected
        expr: time() - max(max_over_time(flashsale_last_rejection_timestamp_seconds[15m]) > 0) < 900
        labels: {severity: critical}
        annotations:
          summary: "The ledger refused a claim that a shopper was told had won."

      - alert: FlashsaleGateRebuilt
        expr: time() - max(max_over_time(flashsale_last_rebuild_timestamp_seconds[15m]) > 0) < 900
        labels: {severity: warning}
        annotations:
          summary: "An activity's state in Redis was rebuilt from SQL."

      - alert: FlashsaleGateClosed
        expr: max(flashsale_closed_gates) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "An activity's rebuild does not end, and its claims get 503."

      - alert: FlashsaleDrawOverdue
        expr: max(flashsale_draw_overdue_seconds) > 60
        labels: {severity: critical}
        annotations:
          summary: "A draw is {{ $value | humanizeDuration }} late, and its sale waits."

      - alert: FlashsaleServerTrouble
        expr: max by (server, said) (flashsale_server_trouble_seconds) > 30
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.server }} is away or refuses work: {{ $labels.said }}"

      - alert: FlashsaleRefundsDue
        expr: max(flashsale_refunds_due) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Payments are waiting to be paid back."

      - alert: FlashsaleRedisUnreachable
        expr: max(flashsale_breaker_open) > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "A node cannot reach Redis, and answers claims with 503."

      - alert: FlashsaleServiceDown
        expr: up{job="flashsale"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: FlashsaleNoLeader
        expr: sum(flashsale_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No coupon-sync is leading."

      - alert: FlashsaleWebhookFailing
        expr: >
          sum(increase(flashsale_webhook_deliveries_total{result="error"}[5m])) > 0
          unless sum(increase(flashsale_webhook_deliveries_total{result="ok"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The shop's webhook takes no events."

      - alert: FlashsaleUpstreamFailing
        expr: >
          sum(increase(flashsale_upstream_polls_total{result="error"}[5m])) > 0
          unless sum(increase(flashsale_upstream_polls_total{result="ok"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The upstream coupon service cannot be read."

      - alert: FlashsaleUpstreamEntries
        expr: max by (trouble) (flashsale_upstream_entries) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Entries of the upstream coupon service are {{ $labels.trouble }}: {{ $value }}."

      - alert: FlashsaleWebhookBehind
        expr: max(flashsale_webhook_lag_seconds) > 300
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "An event has waited {{ $value | humanizeDuration }} for the shop's webhook."
