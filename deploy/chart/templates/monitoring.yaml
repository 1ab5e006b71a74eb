{{- $job := print (include "bellows.fullname" .) "-metrics" }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "bellows.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "bellows.selector" $ | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      {{- /* The namespace of an Autoscaler or a pool must not give way to Bellows's own. */}}
      honorLabels: true
{{- end }}
{{- end }}

{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
{{- $isOn := dict
  "bellows" true
  "bellows-nodes" (include "bellows.provider" $)
  "bellows-autoscalers" $.Values.autoscalers.enabled
  "bellows-pools" $.Values.pools.enabled }}
{{- $file := $.Files.Get "monitoring/alerts.yaml" | replace "bellows-metrics" $job | fromYaml }}
{{- $disabled := .disabledAlerts | default list }}
{{- $unknown := $disabled }}
{{- $groups := list }}
{{- range $file.groups }}
{{- $rules := list }}
{{- range .rules }}
{{- $unknown = without $unknown .alert }}
{{- if not (has .alert $disabled) }}{{ $rules = append $rules . }}{{ end }}
{{- end }}
{{- if and $rules (get $isOn .name) }}{{ $groups = append $groups (set . "rules" $rules) }}{{ end }}
{{- end }}
{{- range $unknown }}
{{- fail (printf "monitoring.prometheusRule.disabledAlerts: there is no alert %q; see monitoring/alerts.yaml in the chart" .) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "bellows.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  {{- dict "groups" $groups | toYaml | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.grafanaDashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "bellows.metadata" (list $ "-grafana" .labels) | nindent 2 }}
data:
  bellows.json: |
    {{- $.Files.Get "monitoring/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
