{{- include "bellows.checks" . }}
{{- $files := include "bellows.files" . | fromYaml }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- /* Prices are read at the start, so new ones need new pods. */}}
{{- if $files.prices }}{{ $_ := set $annotations "checksum/prices" (toJson .Values.nodes.prices | sha256sum) }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "bellows.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ int .Values.replicaCount }}
  selector:
    matchLabels:
      {{- include "bellows.selector" . | nindent 6 }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        {{- merge (include "bellows.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "bellows.fullname" . | quote }}
      {{- /* 5 s before the signal, 20 s for calls in flight, 6 s for events and the Lease, 4 s for requests. */}}
      terminationGracePeriodSeconds: 45
      {{- include "bellows.podSettings" . | nindent 6 }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "bellows.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: bellows
          {{- include "bellows.containerSettings" . | nindent 10 }}
          args:
            {{- include "bellows.args" . | nindent 12 }}
          ports:
            - {name: metrics, containerPort: 8085, protocol: TCP}
            {{- if .Values.fleetApi.enabled }}
            - {name: fleet-api, containerPort: 8080, protocol: TCP}
            {{- end }}
            {{- if .Values.dashboard.enabled }}
            - {name: dashboard, containerPort: 8090, protocol: TCP}
            {{- end }}
          startupProbe:
            httpGet: {path: /health-check, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health-check, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 3
          {{- /* Not /health-check: a replica serves requests whatever ails the controller. */}}
          readinessProbe:
            tcpSocket: {port: {{ ternary "fleet-api" "metrics" .Values.fleetApi.enabled }}}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          {{- /* New connections keep coming until every node has dropped the endpoint. */}}
          {{- if and .Values.fleetApi.enabled (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          {{- if or $files .Values.extraVolumeMounts }}
          volumeMounts:
            {{- range $folder, $_ := $files }}
            - {name: {{ $folder }}, mountPath: /etc/bellows/{{ $folder }}, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- if or $files .Values.extraVolumes }}
      volumes:
        {{- range $folder, $source := $files }}
        - name: {{ $folder }}
          {{- toYaml $source | nindent 10 }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
