apiVersion: v1
kind: Service
metadata:
  {{- include "bellows.metadata" (list . "-metrics" (dict "app.kubernetes.io/component" "metrics")) | nindent 2 }}
spec:
  selector:
    {{- include "bellows.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8085, targetPort: metrics, protocol: TCP}

{{- /* A Service each: sandboxes' pages come from the Fleet API, and must not share the dashboard's origin. */}}
{{- range $name, $values := dict "fleet-api" .Values.fleetApi "dashboard" .Values.dashboard }}
{{- if .enabled }}
{{- $scheme := empty .tls.secretName | ternary "http" "https" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "bellows.metadata" (list $ (print "-" $name) (dict "app.kubernetes.io/component" $name)) | nindent 2 }}
  {{- with .service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .service.type }}
  selector:
    {{- include "bellows.selector" $ | nindent 4 }}
  ports:
    - name: {{ $scheme }}
      port: {{ include "bellows.port" . }}
      targetPort: {{ $name }}
      protocol: TCP
      appProtocol: {{ $scheme }}
{{- end }}
{{- end }}
