{{/* Short enough for the longest suffix within 63 characters. */}}
{{- define "bellows.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-bellows" .Release.Name) (contains "bellows" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 53 | trimAll "-" -}}
{{- end }}

{{- define "bellows.selector" -}}
app.kubernetes.io/name: bellows
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "bellows.labels" -}}
{{ include "bellows.selector" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* The name, namespace and labels of an object. Takes (list $ SUFFIX [MORE_LABELS]). */}}
{{- define "bellows.metadata" -}}
{{- $root := index . 0 -}}
{{- $labels := include "bellows.labels" $root | fromYaml -}}
{{- range slice . 2 }}{{ $labels = merge $labels (default dict .) }}{{ end -}}
name: {{ print (include "bellows.fullname" $root) (index . 1) | quote }}
namespace: {{ quote $root.Release.Namespace }}
labels:
  {{- toYaml $labels | nindent 2 }}
{{- end }}

{{- define "bellows.image" -}}
{{- with .Values.image -}}
{{- if .digest }}{{ .repository }}@{{ .digest }}{{ else }}{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end }}

{{/* Empty when nodes are off. */}}
{{- define "bellows.provider" -}}
{{- if ne (toString .Values.nodes.enabled) "false" }}{{ .Values.nodes.cloudProvider }}{{ end -}}
{{- end }}

{{/* A namespace named bellows has no Cluster Autoscaler to spare, so there the name never changes. */}}
{{- define "bellows.lease" -}}
{{- $standsAside := and (include "bellows.provider" . | empty) (ne .Release.Namespace "bellows") -}}
{{- $usual := ternary (include "bellows.fullname" .) "cluster-autoscaler" $standsAside -}}
{{- .Values.leaseName | default $usual -}}
{{- end }}

{{/* The Service's port of the Fleet API or the dashboard. Takes its values. */}}
{{- define "bellows.port" -}}
{{- .service.port | default (empty .tls.secretName | ternary 80 443) | int -}}
{{- end }}

{{/* What the controller's pods and the cleanup's have in common. */}}
{{- define "bellows.podSettings" -}}
enableServiceLinks: false
{{- $settings := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- range $field, $value := set $settings "securityContext" .Values.podSecurityContext }}
{{- if $value }}
{{ dict $field $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "bellows.containerSettings" -}}
image: {{ include "bellows.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- range $field, $value := dict "env" .Values.extraEnv "resources" .Values.resources "securityContext" .Values.securityContext }}
{{- if $value }}
{{ dict $field $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}
