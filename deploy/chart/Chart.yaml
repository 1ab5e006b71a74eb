apiVersion: v2
name: bellows
description: Keeps a Kubernetes cluster exactly as large as its work
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.25.0-0"
keywords: [autoscaling, cluster-autoscaler, hpa, sandboxes]
