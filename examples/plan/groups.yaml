# The machines that may be bought: bellows plan -f shop.yaml --groups groups.yaml
groups:
- name: general
  min: 1
  max: 20
  price: 0.192                      # an hour
  cpu: 4
  memory: 16Gi
  reserved: {cpu: 100m, memory: 1Gi}   # what the kubelet keeps from pods
  labels: {eks.amazonaws.com/nodegroup: general}
- name: large
  max: 10
  price: 0.7
  cpu: 16
  memory: 64Gi
- name: gpu
  max: 1
  price: 1.212
  cpu: 8
  memory: 32Gi
  gpus: 1
  taints: ["nvidia.com/gpu:NoSchedule"]
