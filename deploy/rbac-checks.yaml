# What gates and changedValues need beside rbac.yaml, for the examples in deploy/examples.
# A gate needs "get" on its object, and a changedValues rule "list" on its kind.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: holdfast-checks}
rules:
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
  - {apiGroups: [serving.kserve.io], resources: [inferenceservices], verbs: [list]}
  - {apiGroups: [operator.authorino.kuadrant.io], resources: [authorinos], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: holdfast-checks}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdfast-checks}
subjects: [{kind: ServiceAccount, name: holdfast, namespace: holdfast}]
