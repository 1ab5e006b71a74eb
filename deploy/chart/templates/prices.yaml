{{- if and (include "bellows.provider" .) .Values.nodes.prices }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "bellows.metadata" (list . "-prices") | nindent 2 }}
data:
  prices.json: {{ toJson .Values.nodes.prices | toJson }}
{{- end }}
