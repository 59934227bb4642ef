# A Prometheus rule file. The chart's PrometheusRule is made from it.
groups:
  - name: berth-agent
    rules:
      - alert: BerthDeviceUnhealthy
        expr: berth_device_healthy == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.resource }} {{ $labels.id }} on {{ $labels.node }} is unhealthy.'
          description: The agent's log and the node's NodeInventory give the reason.
      - alert: BerthResourceNotServed
        expr: berth_resource_state{state="waiting"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.resource }} on {{ $labels.node }} is not registered with the kubelet.'
      - alert: BerthNodeLabelsStale
        expr: berth_node_labels_current == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The agent on {{ $labels.node }} cannot watch or write its Node.
  - name: berth-coordinator
    rules:
      - alert: BerthHasNoLeader
        expr: absent(berth_leader == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No coordinator leads, so no change of a rule or setting reaches the agents.
      - alert: BerthModuleInactive
        expr: max by (module) (berth_module_active) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The module {{ $labels.module }} is enabled but inactive.
          description: The leader's log says why. If another tool owns its CRDs, see `berth adopt`.
      - alert: BerthReconcileFailing
        expr: sum by (controller) (rate(berth_reconcile_total{result="error"}[10m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: The controller {{ $labels.controller }} keeps failing.
      - alert: BerthWebhookCertificateExpiring
        expr: min(berth_webhook_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A coordinator's webhook certificate expires within a week and has not been renewed.
