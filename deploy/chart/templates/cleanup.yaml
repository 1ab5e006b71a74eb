{{- /* Nodes that are off now may have been on before. */}}
{{- if and .Values.cleanup.enabled .Values.nodes.cloudProvider }}
{{- /* It runs after the release's own account is gone, so it brings one. */}}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- include "bellows.account" (dict "root" . "suffix" "-cleanup" "parts" (list "cleanup") "annotations" $hook) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "bellows.metadata" (list . "-cleanup") | nindent 2 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 2
  {{- /* Helm gives up after 5 minutes, and a later run might meet a new install. */}}
  activeDeadlineSeconds: 280
  template:
    metadata:
      labels:
        {{- /* Under another name, the Services and the budget do not select it. */}}
        {{- merge (dict "app.kubernetes.io/name" "bellows-cleanup") (include "bellows.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: "{{ include "bellows.fullname" . }}-cleanup"
      restartPolicy: Never
      {{- include "bellows.podSettings" . | nindent 6 }}
      containers:
        - name: cleanup
          {{- include "bellows.containerSettings" . | nindent 10 }}
          args:
            - cleanup
            - --wait=2m
            {{ include "bellows.flag" (list "namespace" .Release.Namespace) }}
            {{ include "bellows.flag" (list "leader-elect-resource-name" (include "bellows.lease" .)) }}
{{- end }}
