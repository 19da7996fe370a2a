package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-release/holdfast/internal/waves"
)

var statefulSetKind = workloadKind{
	name:     "StatefulSet",
	resource: appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	decode:   decodeWorkload[statefulSet],
}

type statefulSet appsv1.StatefulSet

func (s statefulSet) view(pods []corev1.Pod, all *objects) (waves.Workload, error) {
	w := all.baseView(s.ObjectMeta, s.Spec.Template.Spec, pods)
	w.Kind = waves.StatefulSet
	w.Replicas = replicasOf(s.Spec.Replicas)
	w.Overlaps = false // A new pod takes the old one's name, so the two never run together.
	rolling := ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	w.ReplacesPods = s.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType &&
		ptr.Deref(rolling.Partition, 0) == 0
	return w, nil
}
