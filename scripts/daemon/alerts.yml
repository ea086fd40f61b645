# Example alerts on the file that `fstrace daemon --metrics` writes.
groups:
  - name: fstrace
    rules:
      - alert: FstraceCallBlocked
        expr: fstrace_blocked_oldest_seconds > 30
        labels:
          severity: warning
        annotations:
          summary: >-
            A file call on {{ or $labels.mount "an unknown mount" }} has been blocked for
            {{ $value | humanizeDuration }}; see `fstrace status` on {{ $labels.instance }}.
      - alert: FstraceDaemonDown
        expr: time() - fstrace_last_update_timestamp_seconds > 300
        labels:
          severity: info
        annotations:
          summary: The daemon of uid {{ $labels.uid }} on {{ $labels.instance }} has stopped.
