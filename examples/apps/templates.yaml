# Every app with the label logs=files gets a folder for logs, and a sidecar that reads it.
apiVersion: bellows.dev/v1alpha1
kind: AddOnTemplate
metadata:
  name: log-volume
spec:
  type: Volume
  selector: {matchLabels: {logs: files}}
  content: {name: logs, emptyDir: {}}
---
apiVersion: bellows.dev/v1alpha1
kind: AddOnTemplate
metadata:
  name: log-mount
spec:
  type: VolumeMount
  selector: {matchLabels: {logs: files}}
  content: {name: logs, mountPath: /app/logs}
---
apiVersion: bellows.dev/v1alpha1
kind: AddOnTemplate
metadata:
  name: log-reader
spec:
  type: Sidecar
  selector: {matchLabels: {logs: files}}
  content:
    name: log-reader
    image: busybox:1.37
    command: [tail, -F, /logs/app.log]
    volumeMounts:
    - {name: logs, mountPath: /logs, readOnly: true}
    resources:
      limits: {cpu: 0.1, memory: 32Mi}
---
# With no selector, only apps that name it have it.
apiVersion: bellows.dev/v1alpha1
kind: AddOnTemplate
metadata:
  name: http-ready
spec:
  type: ReadinessProbe
  content:
    httpGet: {path: /, port: 80}
