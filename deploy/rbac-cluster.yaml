# What a preview reads across the cluster, beside rbac.yaml. Without it rollouts work, and say what they could not see.
# It shows Holdfast every workload's template, with any secret that is written there in the clear.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: holdfast-preview}
rules:
  # Which namespaces a controller's ConfigMap drives. Only for an environment with a configMap.
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [list]}
  # The default class, for quotas that have the scope PriorityClass.
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: holdfast-preview}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdfast-preview}
subjects: [{kind: ServiceAccount, name: holdfast, namespace: holdfast}]
