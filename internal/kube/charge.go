package kube

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// charge returns what a quota charges for a pod: its containers and
// sidecars together, or what it needs while it starts, if that is more.
func charge(spec corev1.PodSpec) waves.Resources {
	var running, starting waves.Resources
	for _, container := range spec.InitContainers {
		// An init container runs beside the sidecars that are listed before it.
		withSidecars := running.Plus(chargeOf(container.Resources))
		starting = starting.Max(withSidecars)
		if isSidecar(container) {
			running = withSidecars
		}
	}
	for _, container := range spec.Containers {
		running = running.Plus(chargeOf(container.Resources))
	}
	podLevel := chargeOf(ptr.Deref(spec.Resources, corev1.ResourceRequirements{}))
	peak := running.Max(starting).Max(podLevel)
	return peak.Plus(amounts(spec.Overhead)).Plus(waves.Resources{waves.Pods: 1})
}

func isSidecar(initContainer corev1.Container) bool {
	return ptr.Deref(initContainer.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func chargeOf(resources corev1.ResourceRequirements) waves.Resources {
	charged := amounts(resources.Requests)
	for name, limit := range amounts(resources.Limits) {
		// A request that is left out defaults to the limit.
		if _, requested := charged[name]; !requested {
			charged[name] = limit
		}
		charged["limits."+name] = limit
	}
	return charged
}

// amounts converts the resources of a container or a quota.
// A quota may limit one resource under two names, and then the lower amount counts.
func amounts(list corev1.ResourceList) waves.Resources {
	resources := waves.Resources{}
	for key, quantity := range list {
		name := strings.TrimPrefix(string(key), "requests.")
		if name == "count/pods" {
			name = waves.Pods
		}
		amount := waves.Amount(name, quantity)
		if other, repeated := resources[name]; !repeated || amount < other {
			resources[name] = amount
		}
	}
	return resources
}
