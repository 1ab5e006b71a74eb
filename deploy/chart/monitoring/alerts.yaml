# Prometheus rules. The chart keeps the groups of enabled controllers, and puts in its own job name.
# Scrape with honor_labels, since `namespace` is that of an Autoscaler or a pool.
groups:
  - name: bellows
    rules:
      - alert: BellowsHasNoLeader
        expr: absent(bellows_leader{job="bellows-metrics"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Bellows leads, so nothing is scaled. Check that its pods run, and who holds its Lease.
      - alert: BellowsInTrouble
        expr: bellows_in_trouble{job="bellows-metrics"} == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Bellows cannot reach the API server or the cloud. Read the cause in the log of {{ $labels.pod }}, or at its /health-check.

  - name: bellows-nodes
    rules:
      - alert: BellowsTooManyUnreadyNodes
        expr: max without (instance, pod) (cluster_autoscaler_cluster_safe_to_autoscale{job="bellows-metrics"}) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Node scaling has stopped because too many nodes are unready. Find them with `kubectl get nodes`, and mend or delete them.
      - alert: BellowsPodsWaitLong
        expr: max without (instance, pod) (cluster_autoscaler_unschedulable_pods_count{job="bellows-metrics",type="unschedulable"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: For 30 minutes there have always been pods without a node. Ask why with `bellows explain pod/NAME`.
      - alert: BellowsScaleUpsFail
        expr: sum without (instance, pod) (increase(cluster_autoscaler_failed_scale_ups_total{job="bellows-metrics"}[1h])) > 2.5
        labels: {severity: warning}
        annotations:
          summary: Several orders for machines failed within an hour ({{ $labels.reason }}). Read the warnings on the status ConfigMap, and check the cloud's quota and stock.
      - alert: BellowsMachinesDoNotJoin
        expr: max without (instance, pod) (cluster_autoscaler_nodes_count{job="bellows-metrics",state="longUnregistered"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Machines that never became nodes are still billed. Read their boot logs and the DeleteUnregisteredFailed events.

  - name: bellows-autoscalers
    rules:
      - alert: BellowsAutoscalerFails
        expr: max without (instance, pod, state) (bellows_autoscaler_state{job="bellows-metrics",state=~"Failed.*|Invalid.*|AmbiguousSelector|TargetAlreadyDriven|FallbackActive"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An Autoscaler does not follow its metrics. Ask why with `bellows explain -n {{ $labels.namespace }} autoscaler/{{ $labels.name }}`.
      - alert: BellowsAutoscalersAreLate
        expr: histogram_quantile(0.9, sum without (instance, pod) (rate(bellows_autoscaler_lateness_seconds_bucket{job="bellows-metrics"}[10m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the Autoscalers' passes end more than 10 s late. Look for a slow source in bellows_autoscaler_read_seconds, or give Bellows more CPU.

  - name: bellows-pools
    rules:
      - alert: BellowsClaimsWaitLong
        expr: |-
          max without (instance, pod) (osgym_pool_claim_demand{job="bellows-metrics"})
            > max without (instance, pod, state) (bellows_pool_sandboxes{job="bellows-metrics",state="claimed"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: For 15 minutes a pool has always had waiting claims. Ask why with `bellows explain -n {{ $labels.namespace }} pool/{{ $labels.pool }}`.
      - alert: BellowsClaimsStartCold
        expr: |-
          sum without (instance, pod, start) (increase(bellows_pool_claims_total{job="bellows-metrics",start="cold"}[30m])) > 10
            > sum without (instance, pod, start) (increase(bellows_pool_claims_total{job="bellows-metrics",start="warm"}[30m]))
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Most claims on the pool {{ $labels.namespace }}/{{ $labels.pool }} find no sandbox ready. Raise its size or its spares.
