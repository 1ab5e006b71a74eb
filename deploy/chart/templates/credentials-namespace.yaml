{{- $namespace := .Values.apps.credentialsNamespace }}
{{- if and .Values.apps.enabled $namespace.create (ne $namespace.name .Release.Namespace) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace.name }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
{{- end }}
