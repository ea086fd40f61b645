# For `promtool test rules`, beside a copy of scripts/daemon/alerts.yml named rules.yml.
rule_files: [rules.yml]
tests:
  - interval: 1m
    input_series:
      - series: fstrace_blocked_oldest_seconds{instance="h",uid="7",mount="/net",type="autofs"}
        values: 0 10 70 0
      - series: fstrace_last_update_timestamp_seconds{instance="h",uid="7"}
        values: 0 60 120+0x8
    alert_rule_test:
      - {eval_time: 1m, alertname: FstraceCallBlocked}
      - eval_time: 2m
        alertname: FstraceCallBlocked
        exp_alerts:
          - exp_labels: {instance: h, uid: "7", mount: /net, type: autofs, severity: warning}
            exp_annotations:
              summary: A file call on /net has been blocked for 1m 10s; see `fstrace status` on h.
      - {eval_time: 3m, alertname: FstraceCallBlocked}
      - {eval_time: 6m, alertname: FstraceDaemonDown}
      - eval_time: 8m
        alertname: FstraceDaemonDown
        exp_alerts:
          - exp_labels: {instance: h, uid: "7", severity: info}
            exp_annotations:
              summary: The daemon of uid 7 on h has stopped.
