{{- $provider := include "bellows.provider" . }}
{{- $parts := list "base" }}
{{- range $part, $isOn := dict
  "nodes" $provider
  "clusterapi" (eq $provider "clusterapi")
  "autoscalers" .Values.autoscalers.enabled
  "pools" .Values.pools.enabled
  "apps" .Values.apps.enabled
  "fleet-api" .Values.fleetApi.enabled
  "dashboard" .Values.dashboard.enabled }}
{{- if $isOn }}{{ $parts = append $parts $part }}{{ end }}
{{- end }}
{{- include "bellows.account" (dict "root" . "suffix" "" "parts" $parts "accountAnnotations" .Values.serviceAccount.annotations) }}
