# Bellows for several Baidu CCE groups, with Autoscalers and sandbox pools. Apply crds.yaml too.
# Put in your image, your groups' ids and their prices, and store the cloud config:
#   kubectl -n kube-system create secret generic bellows-cloud --from-file=cloud.config
nodes:
  cloudProvider: baiducloud
  cloudConfig: {secretName: bellows-cloud}
  groups:
    - {name: SMALL_GROUP_ID, min: 1, max: 10}
    - {name: LARGE_GROUP_ID, min: 0, max: 20}
    - {name: GPU_GROUP_ID, min: 0, max: 4}
  prices: {SMALL_GROUP_ID: 0.2, LARGE_GROUP_ID: 0.75, GPU_GROUP_ID: 3.1}
apps: {enabled: false}
