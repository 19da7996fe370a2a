package kube

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
)

// A quota judges the pod that admission leaves, and not the template. To try a pod as a dry run would take the right
// to create pods, so Kubernetes' own steps are repeated here, and those of webhooks are read from a pod that exists.

// nextPod returns the pod that admission will make of a template, given the pods that the workload has.
func (o *objects) nextPod(namespace string, template corev1.PodSpec, pods []corev1.Pod) corev1.PodSpec {
	next := withOwnResources(template)
	for _, container := range containersOf(&next) {
		container.Resources.Requests = withDefaults(container.Resources.Requests, container.Resources.Limits)
	}
	var lastClass string
	if len(pods) > 0 {
		newest := slices.MaxFunc(pods, func(a, b corev1.Pod) int {
			return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
		})
		origin := o.templateOf(newest, template)
		o.repeatMutations(&next, origin, newest)
		if origin.PriorityClassName == "" {
			lastClass = newest.Spec.PriorityClassName
		}
	}
	if next.PriorityClassName == "" {
		next.PriorityClassName = o.defaultPriorityClass(lastClass)
	}
	for _, limits := range o.limitRanges[namespace] {
		applyDefaults(&next, limits)
	}
	return next
}

// withOwnResources returns a copy of a spec whose containers' resources can be changed.
func withOwnResources(spec corev1.PodSpec) corev1.PodSpec {
	spec.InitContainers = slices.Clone(spec.InitContainers)
	spec.Containers = slices.Clone(spec.Containers)
	for _, container := range containersOf(&spec) {
		container.Resources = *container.Resources.DeepCopy()
	}
	return spec
}

func containersOf(spec *corev1.PodSpec) (all []*corev1.Container) {
	for i := range spec.InitContainers {
		all = append(all, &spec.InitContainers[i])
	}
	for i := range spec.Containers {
		all = append(all, &spec.Containers[i])
	}
	return all
}

func containerNamed(spec *corev1.PodSpec, name string) *corev1.Container {
	for _, container := range containersOf(spec) {
		if container.Name == name {
			return container
		}
	}
	return nil
}

// withDefaults returns a list that has the defaults for what it lacks.
func withDefaults(list, defaults corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, list)
	return merged
}

// templateOf returns the template that a pod was made from. Only a ReplicaSet keeps an earlier one.
func (o *objects) templateOf(pod corev1.Pod, current corev1.PodSpec) corev1.PodSpec {
	if set, found := o.replicaSets[controllerOf(pod.ObjectMeta)]; found {
		return set.Spec.Template.Spec
	}
	return current
}

// repeatMutations does to the next pod what admission did to a pod of the template origin.
func (o *objects) repeatMutations(next *corev1.PodSpec, origin corev1.PodSpec, pod corev1.Pod) {
	admitted := withOwnResources(pod.Spec)
	if o.seesLimitRanges(pod.Namespace) {
		// The defaults of that time may have changed since.
		removeDefaults(&admitted, pod.Annotations[limitRangerAnnotation])
	}
	for i, container := range containersOf(&admitted) {
		before := containerNamed(&origin, container.Name)
		target := containerNamed(next, container.Name)
		switch {
		case before == nil && target == nil && i < len(admitted.InitContainers):
			next.InitContainers = append(next.InitContainers, *container)
		case before == nil && target == nil:
			next.Containers = append(next.Containers, *container)
		case before != nil && target != nil:
			repeatRaises(&target.Resources, before.Resources, container.Resources)
		}
	}
	if next.Overhead == nil {
		next.Overhead = admitted.Overhead // It comes from the RuntimeClass.
	}
	if origin.Affinity == nil && next.Affinity == nil {
		next.Affinity = admitted.Affinity
	}
}

func repeatRaises(target *corev1.ResourceRequirements, before, after corev1.ResourceRequirements) {
	target.Requests = withRaises(target.Requests, withDefaults(before.Requests, before.Limits), after.Requests)
	target.Limits = withRaises(target.Limits, before.Limits, after.Limits)
}

// withRaises returns a list with the amounts that admission changed from before to after, where those are higher.
func withRaises(list, before, after corev1.ResourceList) corev1.ResourceList {
	raised := corev1.ResourceList{}
	for name, amount := range after {
		current, isSet := list[name]
		original, wasSet := before[name]
		changed := !wasSet || !amount.Equal(original)
		if changed && (!isSet || amount.Cmp(current) > 0) {
			raised[name] = amount
		}
	}
	return withDefaults(raised, list)
}

// limitRangerAnnotation reads "LimitRanger plugin set: cpu, memory request for container a; cpu limit for container b".
const limitRangerAnnotation = "kubernetes.io/limit-ranger"

// removeDefaults takes out of a pod what its limitRangerAnnotation says was put in.
func removeDefaults(spec *corev1.PodSpec, annotation string) {
	for clause := range strings.SplitSeq(strings.TrimPrefix(annotation, "LimitRanger plugin set: "), "; ") {
		what, where, _ := strings.Cut(clause, " for ")
		_, name, _ := strings.Cut(where, "container ")
		container := containerNamed(spec, name)
		if container == nil {
			continue
		}
		list := container.Resources.Limits
		names, isRequest := strings.CutSuffix(strings.TrimSuffix(what, " limit"), " request")
		if isRequest {
			list = container.Resources.Requests
		}
		for resource := range strings.SplitSeq(names, ", ") {
			delete(list, corev1.ResourceName(resource))
		}
	}
}

// defaultPriorityClass returns the class of a pod whose template names none, given what the last such pod got.
func (o *objects) defaultPriorityClass(last string) string {
	var chosen *schedulingv1.PriorityClass
	// A cluster always has its system classes, so with none at all they were not read.
	lastExists := len(o.priorityClasses) == 0
	for _, class := range o.priorityClasses {
		lastExists = lastExists || class.Name == last
		// Of several defaults, Kubernetes takes the lowest.
		if class.GlobalDefault && (chosen == nil || class.Value < chosen.Value) {
			chosen = &class
		}
	}
	switch {
	case chosen != nil:
		return chosen.Name
	case lastExists:
		return last // A webhook may have set it.
	}
	return ""
}
