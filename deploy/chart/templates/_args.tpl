{{/* One argument that stays as it is: Kubernetes would expand $(NAME) in it. Takes (list FLAG VALUE). */}}
{{- define "bellows.flag" -}}
- {{ printf "--%s=%v" (index . 0) (index . 1) | replace "$" "$$" | toJson }}
{{- end }}

{{- define "bellows.args" -}}
{{- $provider := include "bellows.provider" . -}}
{{ include "bellows.flag" (list "namespace" .Release.Namespace) }}
{{ include "bellows.flag" (list "leader-elect-resource-name" (include "bellows.lease" .)) }}
{{- /* A restart does not mend a cloud that is down, and it cuts the Fleet API's streams. An alert tells of that instead. */}}
- --max-startup-time=6h
- --max-failing-time=6h
- --cloud-provider={{ $provider | default "none" }}

{{- if $provider }}
{{- range .Values.nodes.groups }}
{{ include "bellows.flag" (list "nodes" (printf "%d:%d:%s" (int .min) (int .max) .name)) }}
{{- end }}
{{- range .Values.nodes.autoDiscovery }}
{{ include "bellows.flag" (list "node-group-auto-discovery" .) }}
{{- end }}
{{- if .Values.nodes.cloudConfig.secretName }}
{{ include "bellows.flag" (list "cloud-config" (print "/etc/bellows/cloud/" .Values.nodes.cloudConfig.key)) }}
{{- end }}
{{- if .Values.nodes.prices }}
- --prices=/etc/bellows/prices/prices.json
{{- end }}
{{- if .Values.monitoring.serviceMonitor.enabled }}
- --emit-per-nodegroup-metrics=true
{{- end }}
{{- end }}
- --enable-autoscalers={{ .Values.autoscalers.enabled }}
{{- if .Values.autoscalers.enabled }}
{{- range .Values.autoscalers.prometheusAddresses }}
{{ include "bellows.flag" (list "prometheus-address" .) }}
{{- end }}
{{- end }}
- --enable-pools={{ .Values.pools.enabled }}
- --enable-apps={{ .Values.apps.enabled }}
{{- if .Values.apps.enabled }}
{{ include "bellows.flag" (list "credentials-namespace" .Values.apps.credentialsNamespace.name) }}
{{- end }}

{{- if .Values.fleetApi.enabled }}
- --api-address=:8080
{{- /* A tenant who owned that namespace could read the credentials. */}}
{{ include "bellows.flag" (list "tenant-reserved-namespace" .Values.apps.credentialsNamespace.name) }}
{{- with .Values.fleetApi.url }}
{{ include "bellows.flag" (list "api-url" .) }}
{{- end }}
{{- if .Values.fleetApi.tls.secretName }}
- --api-tls-cert=/etc/bellows/api-tls/tls.crt
- --api-tls-key=/etc/bellows/api-tls/tls.key
{{- end }}
{{- end }}

{{- if .Values.dashboard.enabled }}
- --dashboard-address=:8090
{{- if .Values.dashboard.tls.secretName }}
- --dashboard-tls-cert=/etc/bellows/dashboard-tls/tls.crt
- --dashboard-tls-key=/etc/bellows/dashboard-tls/tls.key
{{- end }}
{{- end }}

{{- range .Values.extraArgs }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{/* The volumes that those flags name, each by its folder in /etc/bellows. */}}
{{- define "bellows.files" -}}
{{- $provider := include "bellows.provider" . }}
{{- $secrets := dict
  "cloud" (and $provider .Values.nodes.cloudConfig.secretName)
  "api-tls" (and .Values.fleetApi.enabled .Values.fleetApi.tls.secretName)
  "dashboard-tls" (and .Values.dashboard.enabled .Values.dashboard.tls.secretName) }}
{{- range $folder, $secret := $secrets }}
{{- if $secret }}
{{ $folder }}: {secret: {secretName: {{ quote $secret }}}}
{{- end }}
{{- end }}
{{- if and $provider .Values.nodes.prices }}
prices: {configMap: {name: "{{ include "bellows.fullname" . }}-prices"}}
{{- end }}
{{- end }}
