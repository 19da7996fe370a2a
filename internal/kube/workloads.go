package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// cluster joins the objects into workloads.
func (o *objects) cluster() (cluster waves.Cluster, err error) {
	cluster.Quotas = o.quotaViews()
	pods, sets := o.podsByWorkload(), map[string][]appsv1.ReplicaSet{}
	for _, set := range o.replicaSets {
		sets[ownerOf(set.ObjectMeta)] = append(sets[ownerOf(set.ObjectMeta)], set)
	}
	for _, d := range o.deployments {
		key := "Deployment " + d.Namespace + "/" + d.Name
		w := o.workload(waves.Deployment, d.ObjectMeta, d.Spec.Template, ptr.Deref(d.Spec.Replicas, 1), pods[key])
		if w.Saved, err = savedOn(d.ObjectMeta); err != nil {
			return cluster, err
		}
		describeDeployment(&w, d)
		describeSets(&w, d, sets[key])
		cluster.Workloads = append(cluster.Workloads, w)
	}
	for _, s := range o.statefulSets {
		// A StatefulSet's new pod takes the old one's name, so the two never overlap.
		cluster.Workloads = append(cluster.Workloads, o.workload(waves.StatefulSet, s.ObjectMeta, s.Spec.Template, ptr.Deref(s.Spec.Replicas, 1), pods["StatefulSet "+s.Namespace+"/"+s.Name]))
	}
	for _, d := range o.daemonSets {
		w := o.workload(waves.DaemonSet, d.ObjectMeta, d.Spec.Template, d.Status.DesiredNumberScheduled, pods["DaemonSet "+d.Namespace+"/"+d.Name])
		if rolling := d.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			w.Overlaps = scaled(rolling.MaxSurge, "0%", w.Replicas, true) > 0
		}
		cluster.Workloads = append(cluster.Workloads, w)
	}
	slices.SortFunc(cluster.Workloads, func(a, b waves.Workload) int { return cmp.Compare(a.Key(), b.Key()) })
	for _, m := range o.configMaps {
		cluster.ConfigMap = waves.ConfigMap{Data: m.Data, ResourceVersion: m.ResourceVersion}
		cluster.ConfigMap.Saved, err = savedOn(m.ObjectMeta)
	}
	return cluster, err
}

// podsByWorkload files the unfinished pods under "Kind namespace/name".
func (o *objects) podsByWorkload() map[string][]corev1.Pod {
	pods, setOwners := map[string][]corev1.Pod{}, map[string]string{}
	for _, set := range o.replicaSets {
		setOwners["ReplicaSet "+set.Namespace+"/"+set.Name] = ownerOf(set.ObjectMeta)
	}
	for _, pod := range o.pods {
		owner := ownerOf(pod.ObjectMeta)
		set, ofSet := strings.CutPrefix(owner, "ReplicaSet ")
		hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		switch setOwner, listed := setOwners[owner]; {
		case hasFinished(pod):
			continue
		case listed:
			owner = setOwner
		case ofSet && strings.HasSuffix(set, "-"+hash):
			// The ReplicaSet is newer than its list, or not in the listing. It is named after its Deployment.
			owner = "Deployment " + strings.TrimSuffix(set, "-"+hash)
		case !o.complete && (ofSet || owner == ""):
			owner = o.selecting(pod) // A listing may have been stripped of its owners.
		}
		pods[owner] = append(pods[owner], pod)
	}
	return pods
}

func (o *objects) selecting(pod corev1.Pod) string {
	for _, d := range o.deployments {
		if selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector); err == nil && d.Namespace == pod.Namespace && selector.Matches(labels.Set(pod.Labels)) {
			return "Deployment " + d.Namespace + "/" + d.Name
		}
	}
	return ""
}

func ownerOf(meta metav1.ObjectMeta) string {
	if owner := metav1.GetControllerOfNoCopy(&meta); owner != nil {
		return owner.Kind + " " + meta.Namespace + "/" + owner.Name
	}
	return ""
}

func savedOn(meta metav1.ObjectMeta) (saved map[string]string, err error) {
	if text, ok := meta.Annotations[SavedAnnotation]; ok && json.Unmarshal([]byte(text), &saved) != nil {
		return nil, fmt.Errorf("the annotation %s of %s/%s is damaged: put the previous references back by hand, and remove it", SavedAnnotation, meta.Namespace, meta.Name)
	}
	return saved, nil
}

func (o *objects) workload(kind waves.Kind, meta metav1.ObjectMeta, template corev1.PodTemplateSpec, replicas int32, pods []corev1.Pod) waves.Workload {
	w := waves.Workload{
		Kind: kind, Namespace: meta.Namespace, Name: meta.Name, Labels: meta.Labels, Generation: meta.Generation, ResourceVersion: meta.ResourceVersion,
		Replicas: int(replicas), Images: imagesOf(template.Spec), PerPod: charge(template.Spec), Quotas: o.covering(meta.Namespace, template.Spec),
	}
	for _, container := range template.Spec.InitContainers {
		w.InitContainers = append(w.InitContainers, container.Name)
	}
	for _, container := range template.Spec.Containers {
		w.Arguments = slices.Concat(w.Arguments, container.Command, container.Args)
	}
	for _, pod := range pods {
		// Admission adds sidecars and a LimitRange's defaults, which only the pods show.
		w.Pods, w.PerPod = append(w.Pods, podView(pod)), w.PerPod.Max(charge(pod.Spec))
	}
	return w
}

func scaled(value *intstr.IntOrString, byDefault string, replicas int, roundUp bool) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, intstr.FromString(byDefault)), replicas, roundUp) // The API has validated it.
	return n
}

func describeDeployment(w *waves.Workload, d appsv1.Deployment) {
	w.Paused, w.Holder, w.Observed = d.Spec.Paused, d.Annotations[HolderAnnotation], d.Status.ObservedGeneration >= d.Generation
	rolling := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	w.Overlaps = d.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType
	w.ShrinksFirst = scaled(rolling.MaxUnavailable, "25%", w.Replicas, false) > 0 || scaled(rolling.MaxSurge, "25%", w.Replicas, true) == 0
	if _, ok := d.Labels["serving.knative.dev/revision"]; ok {
		// A new revision is another Deployment, which reaches its minimum scale before this one shrinks.
		minimum, _ := strconv.Atoi(cmp.Or(d.Annotations["autoscaling.knative.dev/min-scale"], d.Annotations["autoscaling.knative.dev/minScale"]))
		if w.Kind, w.Overlaps = waves.Knative, true; w.Replicas > 0 {
			w.Replicas = max(w.Replicas, minimum)
		}
	}
	for _, condition := range d.Status.Conditions {
		switch {
		case condition.Type == appsv1.DeploymentProgressing && condition.Reason == "ProgressDeadlineExceeded":
			w.DeadlineAt = condition.LastUpdateTime.Time
		case condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue:
			w.CreateError = condition.Message
		}
	}
}

func describeSets(w *waves.Workload, d appsv1.Deployment, sets []appsv1.ReplicaSet) {
	for _, set := range sets {
		template := set.Spec.Template
		template.Labels = maps.Clone(template.Labels)
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		view := waves.ReplicaSet{
			Name: set.Name, Replicas: int(ptr.Deref(set.Spec.Replicas, 1)), ResourceVersion: set.ResourceVersion,
			Outdated: !equality.Semantic.DeepEqual(template, d.Spec.Template),
		}
		w.Sets = append(w.Sets, view)
		for i := range w.Pods {
			if pod := &w.Pods[i]; pod.Set == set.Name {
				// A webhook may point a pod at a mirror; only the spelling that it was made from decides a restart.
				pod.Outdated = view.Outdated
				maps.Copy(pod.Images, imagesOf(template.Spec))
			}
		}
	}
}
