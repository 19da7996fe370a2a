package kube

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// troubles are the kubelet's reasons that waiting does not cure. ErrImagePull is not one: it turns into a back-off if it lasts.
var troubles = []string{"ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CrashLoopBackOff", "CreateContainerConfigError"}

func hasFinished(pod corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func imagesOf(spec corev1.PodSpec) waves.Images {
	images := waves.Images{}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		images[container.Name] = container.Image
	}
	return images
}

func podView(pod corev1.Pod) waves.Pod {
	view := waves.Pod{Name: pod.Name, Images: imagesOf(pod.Spec), Terminating: pod.DeletionTimestamp != nil, Created: pod.CreationTimestamp.Time}
	if owner := metav1.GetControllerOfNoCopy(&pod); owner != nil {
		view.Set = owner.Name
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			view.Ready, view.ReadyAt = true, condition.LastTransitionTime.Time
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && slices.Contains(troubles, waiting.Reason) {
			view.Trouble = fmt.Sprintf("%s in the container %s (%s)", waiting.Reason, status.Name, view.Images[status.Name])
		}
	}
	return view
}

// charge returns what a quota charges for a pod: its containers and sidecars together, or an init container if that is more.
func charge(spec corev1.PodSpec) waves.Resources {
	var running, starting waves.Resources
	for _, container := range spec.InitContainers {
		with := running.Plus(chargeOf(container.Resources))
		if starting = starting.Max(with); ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			running = with
		}
	}
	for _, container := range spec.Containers {
		running = running.Plus(chargeOf(container.Resources))
	}
	whole := chargeOf(ptr.Deref(spec.Resources, corev1.ResourceRequirements{}))
	return running.Max(starting).Max(whole).Plus(amounts(spec.Overhead)).Plus(waves.Resources{waves.Pods: 1})
}

func chargeOf(resources corev1.ResourceRequirements) waves.Resources {
	charged := amounts(resources.Requests)
	for name, limit := range amounts(resources.Limits) {
		// A request that is left out is the limit.
		if _, requested := charged[name]; !requested {
			charged[name] = limit
		}
		charged["limits."+name] = limit
	}
	return charged
}

// amounts also reads a quota, which has several names for one resource.
func amounts(list corev1.ResourceList) waves.Resources {
	resources := waves.Resources{}
	for key, quantity := range list {
		name := strings.TrimPrefix(string(key), "requests.")
		if name == "count/pods" {
			name = waves.Pods
		}
		if other, repeated := resources[name]; !repeated || waves.Amount(name, quantity) < other {
			resources[name] = waves.Amount(name, quantity)
		}
	}
	return resources
}
