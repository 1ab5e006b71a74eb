{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "bellows.metadata" (list . "") | nindent 2 }}
spec:
  {{- /* Unlike minAvailable, this lets a lone replica go. */}}
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "bellows.selector" . | nindent 6 }}
{{- end }}
