# A Deployment as Cluster Autoscaler's users on Baidu Cloud have it: a relative command, Go's
# logging flags, two private files of the host and tight limits. The test fills in the capitals.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cluster-autoscaler, namespace: kube-system}
spec:
  selector: {matchLabels: {app: cluster-autoscaler}}
  template:
    metadata: {labels: {app: cluster-autoscaler}}
    spec:
      volumes:
      - {name: cluster, hostPath: {path: FOLDER/kubeconfig}}
      - {name: cloud, hostPath: {path: FOLDER/cloud.config}}
      containers:
      - name: autoscaler
        image: IMAGE
        command:
        - ./cluster-autoscaler
        - --kubeconfig=/root/.kube/config
        - --cloud-provider=baiducloud
        - --cloud-config=/etc/kubernetes/cloud.config
        - --nodes=1:10:old
        - --skip-nodes-with-local-storage=false
        - --stderrthreshold=info
        - --v=4
        resources:
          limits: {cpu: 100m, memory: 300Mi}
        volumeMounts:
        - {name: cluster, mountPath: /root/.kube/config, readOnly: true}
        - {name: cloud, mountPath: /etc/kubernetes/cloud.config, readOnly: true}
