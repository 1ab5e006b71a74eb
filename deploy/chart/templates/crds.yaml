{{- /*
Helm never upgrades what is in crds/, so these are templates. Each is marked to be kept.
They are read as files, so nothing in a description is taken for a template.
*/}}
{{- if .Values.crds.enabled }}
{{- range $part, $isOn := dict
  "autoscalers" .Values.autoscalers.enabled
  "pools" .Values.pools.enabled
  "apps" .Values.apps.enabled
  "plans" (or .Values.pools.enabled .Values.apps.enabled) }}
{{- if $isOn }}
{{ $.Files.Get (printf "definitions/%s.yaml" $part) }}
{{- end }}
{{- end }}
{{- end }}
