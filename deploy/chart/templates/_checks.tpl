{{/* Combinations of values that cannot work. values.schema.json checks each value alone. */}}
{{- define "bellows.checks" -}}
{{- $nodes := .Values.nodes }}
{{- $provider := include "bellows.provider" . }}
{{- $hasGroups := or $nodes.groups $nodes.autoDiscovery }}

{{- if and (not $provider) (ne (toString $nodes.enabled) "false") (or $nodes.enabled $hasGroups $nodes.cloudConfig.secretName) }}
{{- fail "nodes.cloudProvider is empty; name baiducloud, clusterapi or externalgrpc, or set nodes.enabled=false" }}
{{- end }}
{{- if and (eq $provider "baiducloud") (not $hasGroups) }}
{{- fail "baiducloud has no groups; give nodes.groups or nodes.autoDiscovery" }}
{{- end }}
{{- if and (has $provider (list "baiducloud" "externalgrpc")) (not $nodes.cloudConfig.secretName) }}
{{- $isGiven := false }}
{{- range .Values.extraArgs }}{{ $isGiven = or $isGiven (hasPrefix "--cloud-config=" .) }}{{ end }}
{{- if not $isGiven }}
{{- fail (printf "%s needs a config; name its Secret in nodes.cloudConfig.secretName" $provider) }}
{{- end }}
{{- end }}

{{- $seen := dict }}
{{- range $index, $group := $nodes.groups }}
{{- if gt (int .min) (int .max) }}
{{- fail (printf "nodes.groups[%d]: min %d is above max %d" $index (int .min) (int .max)) }}
{{- end }}
{{- if hasKey $seen .name }}
{{- fail (printf "nodes.groups[%d]: %q is listed twice; keep one" $index .name) }}
{{- end }}
{{- $_ := set $seen .name true }}
{{- end }}

{{- if and .Values.fleetApi.enabled (not .Values.pools.enabled) }}
{{- fail "the Fleet API serves pools; set pools.enabled=true or fleetApi.enabled=false" }}
{{- end }}
{{- if not (or $provider .Values.autoscalers.enabled .Values.pools.enabled .Values.apps.enabled) }}
{{- fail "every controller is off; enable one of nodes, autoscalers, pools and apps" }}
{{- end }}
{{- if and .Values.apps.enabled (eq .Values.apps.credentialsNamespace.name .Release.Namespace) (or .Values.fleetApi.enabled .Values.dashboard.enabled) }}
{{- fail "whoever may write Secrets in the release's namespace can make keys; give apps.credentialsNamespace.name another" }}
{{- end }}

{{- /* The roles, ports and probes follow the values, so these flags must too. */}}
{{- $instead := dict
  "namespace" "helm's --namespace"
  "cloud-provider" "nodes.cloudProvider"
  "enable-autoscalers" "autoscalers.enabled"
  "enable-pools" "pools.enabled"
  "enable-apps" "apps.enabled"
  "api-address" "fleetApi.enabled"
  "dashboard-address" "dashboard.enabled"
  "address" "the metrics Service, whose port is fixed"
  "status-config-map-name" "the default, which the role names"
  "leader-elect-resource-name" "leaseName"
  "leader-elect-resource-namespace" "helm's --namespace" }}
{{- range $index, $argument := .Values.extraArgs }}
{{- $flag := regexFind "^[^=]*" $argument | trimAll "-" | replace "_" "-" }}
{{- with get $instead $flag }}
{{- fail (printf "extraArgs[%d]: the chart decides --%s; use %s" $index $flag .) }}
{{- end }}
{{- if and $nodes.cloudProvider $.Values.cleanup.enabled (has $flag (list "dry-run" "kubeconfig" "kubernetes")) (not (hasSuffix "=false" $argument)) }}
{{- fail (printf "extraArgs[%d]: with --%s the taints in this cluster are not Bellows's, and an uninstall would lift them; set cleanup.enabled=false" $index $flag) }}
{{- end }}
{{- if regexMatch "^--?leader[-_]elect=(0|[fF].*)$" $argument }}
{{- fail (printf "extraArgs[%d]: without the Lease two replicas would act at once, if only during an upgrade; remove it" $index) }}
{{- end }}
{{- end }}
{{- end }}
