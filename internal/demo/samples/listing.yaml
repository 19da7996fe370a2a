# What "kubectl get -o yaml" would print for a small fleet, cut down to what Holdfast reads.
apiVersion: v1
kind: ConfigMap
metadata: {namespace: serving, name: model-serving-config}
data:
  config.yaml: |
    modelMeshImage: {name: "{{.mesh.Image}}", digest: "{{.mesh.Digest}}"}
    storageHelperImage: {name: "{{.adapter.Image}}", digest: "{{.adapter.Digest}}"}
    restProxy:
      image: {name: "{{.proxy.Image}}", digest: "{{.proxy.Digest}}"}
---
apiVersion: v1
kind: ResourceQuota
metadata: {namespace: serving, name: models}
spec:
  hard: &hard {pods: "30", requests.memory: 56Gi, requests.nvidia.com/gpu: "6"}
status:
  hard: *hard
  used: {pods: "13", requests.memory: 41472Mi, requests.nvidia.com/gpu: "4"}
{{- range workloads}}{{$workload := .}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: serving, name: {{.Name}}, uid: {{.Name}}}
spec:
  replicas: {{.Replicas}}
  selector: {matchLabels: {app: {{.Name}}}}
  strategy: {type: RollingUpdate}
  template: {metadata: {labels: {app: {{.Name}}}}, spec: {{spec .}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  {namespace: serving, name: {{.Name}}-1, uid: {{.Name}}-1, ownerReferences: [{kind: Deployment, name: {{.Name}}, uid: {{.Name}}, controller: true}]}
spec:
  replicas: {{.Replicas}}
  template: {metadata: {labels: {app: {{.Name}}}}, spec: {{spec .}}}
{{- range .Replicas}}
---
apiVersion: v1
kind: Pod
metadata:
  {namespace: serving, name: {{$workload.Name}}-1-{{.}}, labels: {app: {{$workload.Name}}, pod-template-hash: "1"}, ownerReferences: [{kind: ReplicaSet, name: {{$workload.Name}}-1, uid: {{$workload.Name}}-1, controller: true}]}
spec: {{spec $workload}}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
{{- end}}
{{- end}}
