# Bellows for one Baidu CCE group, in place of Cluster Autoscaler. It scales only nodes, and needs no CRD.
# Put in your image and your GROUP_ID, and store the cloud config:
#   kubectl -n kube-system create secret generic bellows-cloud --from-file=cloud.config
nodes:
  cloudProvider: baiducloud
  cloudConfig: {secretName: bellows-cloud}
  groups:
    - {name: GROUP_ID, min: 1, max: 10}
autoscalers: {enabled: false}
pools: {enabled: false}
apps: {enabled: false}
