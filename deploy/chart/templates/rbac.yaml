{{- $provider := include "bellows.provider" . }}
{{- /* For Cluster API, a cloud config is the kubeconfig of another cluster. */}}
{{- $hasConfig := .Values.nodes.cloudConfig.secretName }}
{{- $hasPrometheus := .Values.autoscalers.prometheusAddresses }}
{{- range .Values.extraArgs }}
{{- $hasConfig = or $hasConfig (regexMatch "^--?cloud[-_]config(=.|$)" .) }}
{{- $hasPrometheus = or $hasPrometheus (regexMatch "^--?prometheus[-_]address(=.|$)" .) }}
{{- end }}
{{- $parts := list "base" }}
{{- range $part, $isOn := dict
  "nodes" $provider
  "clusterapi" (and (eq $provider "clusterapi") (not $hasConfig))
  "autoscalers" .Values.autoscalers.enabled
  "prometheus" (and .Values.autoscalers.enabled $hasPrometheus)
  "pools" .Values.pools.enabled
  "apps" .Values.apps.enabled
  "fleet-api" .Values.fleetApi.enabled
  "dashboard" .Values.dashboard.enabled }}
{{- if $isOn }}{{ $parts = append $parts $part }}{{ end }}
{{- end }}
{{- include "bellows.account" (dict "root" . "suffix" "" "parts" $parts "accountAnnotations" .Values.serviceAccount.annotations "extraRules" .Values.rbac.extraRules) }}
