package kube

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// lastingFailures are the reasons for a waiting container that do not pass with time.
// ErrImagePull is not one: if it lasts, it turns into ImagePullBackOff.
var lastingFailures = []string{
	"ImagePullBackOff",
	"InvalidImageName",
	"ErrImageNeverPull",
	"CrashLoopBackOff",
	"CreateContainerConfigError",
}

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
	view := waves.Pod{
		Name:        pod.Name,
		Set:         controllerOf(pod.ObjectMeta).name,
		Images:      imagesOf(pod.Spec),
		Terminating: pod.DeletionTimestamp != nil,
		Created:     pod.CreationTimestamp.Time,
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			view.Ready = true
			view.ReadyAt = condition.LastTransitionTime.Time
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && slices.Contains(lastingFailures, waiting.Reason) {
			image := view.Images[status.Name]
			view.Trouble = fmt.Sprintf("%s in the container %s (%s)", waiting.Reason, status.Name, image)
		}
	}
	return view
}
