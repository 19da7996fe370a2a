package kube

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// limitPrefix marks a resource's limit, in a quota and in waves.Resources.
const limitPrefix = "limits."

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
	peak := running.Max(starting)
	if spec.Resources != nil {
		for name, amount := range chargeOf(*spec.Resources) {
			// The pod's own request defaults to its containers', and only failing that to its limit.
			_, requested := spec.Resources.Requests[corev1.ResourceName(name)]
			if requested || peak[name] == 0 || strings.HasPrefix(name, limitPrefix) {
				peak[name] = amount
			}
		}
	}
	for name, amount := range amounts(spec.Overhead) {
		peak[name] += amount
		if peak[limitPrefix+name] > 0 {
			peak[limitPrefix+name] += amount
		}
	}
	peak[waves.Pods] = 1
	return peak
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
		charged[limitPrefix+name] = limit
	}
	return charged
}

// amounts converts the resources of a container or a quota.
// A quota may limit one resource under two names, and then the lower amount counts.
func amounts(list corev1.ResourceList) waves.Resources {
	resources := waves.Resources{}
	for key, quantity := range list {
		name := strings.TrimPrefix(string(key), "requests.")
		amount := waves.Amount(name, quantity)
		if other, repeated := resources[name]; !repeated || amount < other {
			resources[name] = amount
		}
	}
	return resources
}
