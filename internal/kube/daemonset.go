package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-release/holdfast/internal/waves"
)

var daemonSetKind = workloadKind{
	name:     "DaemonSet",
	resource: appsv1.SchemeGroupVersion.WithResource("daemonsets"),
	decode:   decodeWorkload[daemonSet],
}

type daemonSet appsv1.DaemonSet

func (d daemonSet) view(pods []corev1.Pod, all *objects) (waves.Workload, error) {
	w := all.baseView(d.ObjectMeta, d.Spec.Template.Spec, pods)
	w.Kind = waves.DaemonSet
	w.Replicas = int(d.Status.DesiredNumberScheduled)
	w.ReplacesPods = d.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	if rolling := d.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		w.Overlaps = maxSurge(rolling.MaxSurge, "0%", w.Replicas) > 0
	}
	return w, nil
}
