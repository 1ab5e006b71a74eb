{{/*
An account with the rights of some files in rules/.
Takes (dict "root" $ "suffix" SUFFIX "parts" FILES "annotations" FOR_ALL "accountAnnotations" MORE "extraRules" CLUSTER_WIDE).
*/}}
{{- define "bellows.account" -}}
{{- $root := .root }}
{{- $name := print (include "bellows.fullname" $root) .suffix }}
{{- $annotations := .annotations | default dict }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "bellows.metadata" (list $root .suffix) | nindent 2 }}
  {{- with merge (dict) $annotations (.accountAnnotations | default dict) }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}

{{- range $scope, $kind := dict "cluster" "ClusterRole" "namespace" "Role" }}
{{- $rules := list }}
{{- range $.parts }}
{{- $file := printf "rules/%s.yaml" . }}
{{- $part := $root.Files.Get $file | required (print "the chart lacks " $file) | fromYaml }}
{{- $rules = concat $rules (get $part $scope | default list) }}
{{- end }}
{{- if eq $scope "cluster" }}{{ $rules = concat $rules ($.extraRules | default list) }}{{ end }}
{{- $metadata := include "bellows.metadata" (list $root $.suffix) | fromYaml }}
{{- if eq $scope "cluster" }}{{ $_ := unset $metadata "namespace" }}{{ end }}
{{- if $annotations }}{{ $_ := set $metadata "annotations" $annotations }}{{ end }}
{{- if $rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range uniq $rules }}
  {{- if and (eq $scope "namespace") .resourceNames (has "leases" .resources) }}
  {{- $_ := set . "resourceNames" (list (include "bellows.lease" $root)) }}
  {{- end }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $name }}
    namespace: {{ quote $root.Release.Namespace }}
{{- end }}
{{- end }}
{{- end }}
