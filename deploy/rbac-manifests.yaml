# What a project with "manifests" needs beside rbac.yaml: "get" on each kind that they have, and never a write.
# These are the kinds of deploy/examples/modelmesh.yaml. "holdfast doctor" names any other that yours need.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: holdfast-manifests}
rules:
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [get]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: holdfast-manifests}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdfast-manifests}
subjects: [{kind: ServiceAccount, name: holdfast, namespace: holdfast}]
---
# Repeat these two for each of an environment's namespaces, or only for the one that the manifests' "namespace" names.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: holdfast-manifests, namespace: modelmesh-serving}
rules:
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get]}
  - {apiGroups: [""], resources: [serviceaccounts, services], verbs: [get]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: holdfast-manifests, namespace: modelmesh-serving}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: holdfast-manifests}
subjects: [{kind: ServiceAccount, name: holdfast, namespace: holdfast}]
