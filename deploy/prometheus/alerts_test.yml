# Run with `promtool test rules`. A test lists all alerts that fire before, during
# and after its fault. Samples are a minute apart.
rule_files: [alerts.yml]
evaluation_interval: 30s

tests:
  - name: a healthy, busy system is quiet, also across a restart
    interval: 1m
    input_series:
      - {series: flashsale_backlog_age_seconds, values: 0 2 40 1x90}
      - {series: flashsale_dead_letters, values: 0x90}
      - {series: flashsale_last_rejection_timestamp_seconds, values: 0x90}
      - {series: flashsale_last_rebuild_timestamp_seconds, values: 0x90}
      - {series: flashsale_closed_gates, values: 0x40 3 0x50}
      - {series: 'flashsale_server_trouble_seconds{server="redis"}', values: 0x40 8 0x50}
      - {series: flashsale_refunds_due, values: 1x30 0x60}
      - {series: flashsale_breaker_open, values: 0x90}
      - {series: 'up{job="flashsale"}', values: 1x40 0 1x50}
      - {series: 'up{job="other"}', values: 0x90}
      - {series: 'flashsale_leader{instance="a"}', values: 1x40 0x50}
      - {series: 'flashsale_leader{instance="b"}', values: 0x41 1x50}
      - {series: 'flashsale_webhook_deliveries_total{result="error"}', values: 0+1x90}
      - {series: 'flashsale_webhook_deliveries_total{result="ok"}', values: 0+100x90}
      - {series: 'flashsale_upstream_polls_total{result="error"}', values: 0+1x90}
      - {series: 'flashsale_upstream_polls_total{result="ok"}', values: 0+11x90}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: old backlog
    interval: 1m
    input_series:
      - {series: flashsale_backlog_age_seconds, values: 0x4 60+60x4 0x5}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 7m, exp_samples: [{labels: '{alertname="FlashsaleBacklogOld"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}

  - name: dead letter
    interval: 1m
    input_series:
      - {series: flashsale_dead_letters, values: 0x4 1x4 0x5}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="FlashsaleDeadLetters"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}

  - name: rejected order, before the first scrape of a process
    interval: 1m
    input_series:
      - {series: flashsale_last_rejection_timestamp_seconds, values: _x5 290x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="FlashsaleOrdersRejected"}', value: 1}]}
      - {expr: *firing, eval_time: 25m, exp_samples: []}

  - name: rebuild, and then a restart
    interval: 1m
    input_series:
      - {series: flashsale_last_rebuild_timestamp_seconds, values: 0x4 290 0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="FlashsaleGateRebuilt"}', value: 1}]}
      - {expr: *firing, eval_time: 25m, exp_samples: []}

  - name: a gate that stays closed
    interval: 1m
    input_series:
      - {series: flashsale_closed_gates, values: 0x4 1x4 0x5}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 7m, exp_samples: [{labels: '{alertname="FlashsaleGateClosed"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}

  - name: a server that refuses one service
    interval: 1m
    input_series:
      - {series: 'flashsale_server_trouble_seconds{instance="a",server="mysql"}', values: 0x15}
      - {series: 'flashsale_server_trouble_seconds{instance="b",server="mysql",said="read-only"}', values: _x5 10+60x4 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="FlashsaleServerTrouble"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}
    alert_rule_test:
      - alertname: FlashsaleServerTrouble
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, server: mysql, said: read-only}
            exp_annotations: {summary: "mysql is away or refuses work: read-only"}

  - name: refund left for an hour
    interval: 1m
    input_series:
      - {series: flashsale_refunds_due, values: 2x70 0x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 59m, exp_samples: []}
      - {expr: *firing, eval_time: 61m, exp_samples: [{labels: '{alertname="FlashsaleRefundsDue"}', value: 1}]}
      - {expr: *firing, eval_time: 75m, exp_samples: []}

  - name: one node without Redis
    interval: 1m
    input_series:
      - {series: 'flashsale_breaker_open{instance="a"}', values: 0x15}
      - {series: 'flashsale_breaker_open{instance="b"}', values: 0x4 1x4 0x5}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="FlashsaleRedisUnreachable"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}

  - name: dead process
    interval: 1m
    input_series:
      - {series: 'up{job="flashsale"}', values: 1x4 0x4 1x5}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 7m, exp_samples: [{labels: '{alertname="FlashsaleServiceDown"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}

  - name: no leader
    interval: 1m
    input_series:
      - {series: flashsale_leader, values: 1x4 0x4 1x5}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 7m, exp_samples: [{labels: '{alertname="FlashsaleNoLeader"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}

  - name: dead webhook
    interval: 1m
    input_series:
      - {series: 'flashsale_webhook_deliveries_total{result="error"}', values: 0+1x20 20x10}
      - {series: 'flashsale_webhook_deliveries_total{result="ok"}', values: 7x20 50x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 12m, exp_samples: [{labels: '{alertname="FlashsaleWebhookFailing"}', value: 1}]}
      - {expr: *firing, eval_time: 23m, exp_samples: []}

  - name: dead upstream
    interval: 1m
    input_series:
      - {series: 'flashsale_upstream_polls_total{result="error"}', values: 0+12x20 240x10}
      - {series: 'flashsale_upstream_polls_total{result="ok"}', values: 7x20 19+12x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 7m, exp_samples: [{labels: '{alertname="FlashsaleUpstreamFailing"}', value: 1}]}
      - {expr: *firing, eval_time: 23m, exp_samples: []}

  - name: a draw that the beacon holds up
    interval: 1m
    input_series:
      - {series: flashsale_draw_overdue_seconds, values: 0 8 0 30 90 150 0}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - {expr: *firing, eval_time: 4m, exp_samples: [{labels: '{alertname="FlashsaleDrawOverdue"}', value: 1}]}
      - {expr: *firing, eval_time: 6m, exp_samples: []}

  - name: upstream entries in trouble
    interval: 1m
    input_series:
      - {series: 'flashsale_upstream_entries{trouble="skipped"}', values: 0x2 1x2 0x12}
      - {series: 'flashsale_upstream_entries{trouble="warned"}', values: 0x6 2x2 0x8}
      - {series: 'flashsale_upstream_entries{trouble="missing"}', values: 0x10 1x2 0x4}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="FlashsaleUpstreamEntries"}', value: 1}]}
      - {expr: *firing, eval_time: 9m, exp_samples: [{labels: '{alertname="FlashsaleUpstreamEntries"}', value: 1}]}
      - {expr: *firing, eval_time: 13m, exp_samples: [{labels: '{alertname="FlashsaleUpstreamEntries"}', value: 1}]}
      - {expr: *firing, eval_time: 15m, exp_samples: []}

  - name: a webhook that takes events too slowly
    interval: 1m
    input_series:
      - {series: flashsale_webhook_lag_seconds, values: 0+60x10 1x5}
      - {series: 'flashsale_webhook_deliveries_total{result="ok"}', values: 0+1x16}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 8m, exp_samples: [{labels: '{alertname="FlashsaleWebhookBehind"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}
