//go:build e2e

package kubekit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

const (
	startDelay = 100 * time.Millisecond
	stopDelay  = 700 * time.Millisecond
)

// kubelet stands in for the scheduler and the kubelet, and sees every change to a pod.
type kubelet struct {
	mutex sync.Mutex
	pods  map[string]corev1.Pod
	// faults has, for a part of an image's reference, the reason that its container waits with.
	faults map[string]string
	meter  Meter
	// Linger keeps terminating pods from going, for as long as it is set.
	Linger atomic.Bool
}

// Meter is what the pods other than the controller's have done since it was reset.
type Meter struct {
	// Peak includes terminating pods.
	Peak, FewestReady int
	// Made has the workload of each new pod, in order.
	Made []string
}

// Fail makes the containers of an image wait with a reason. With Stall they only wait, and with "" they start.
func (n *Namespace) Fail(image, reason string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.faults[image] = reason; reason == "" {
		delete(n.faults, image)
	}
}

// Stall is a reason that is no failure.
const Stall = "ContainerCreating"

// Reset starts the meter afresh.
func (n *Namespace) Reset() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.meter = Meter{}
	n.meter.Peak, n.meter.FewestReady = n.count()
}

// Meter reads the meter.
func (n *Namespace) Meter() Meter {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	meter := n.meter
	meter.Made = slices.Clone(meter.Made)
	return meter
}

// Pods returns the pods, by name.
func (n *Namespace) Pods() []corev1.Pod {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return slices.SortedFunc(maps.Values(n.pods), func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
}

// Settle waits until there are so many pods, the controller's included, and all are Ready.
func (n *Namespace) Settle(pods int) {
	n.t.Helper()
	testkit.Eventually(n.t, fmt.Sprintf("%d pods are Ready", pods), func() bool {
		all := n.Pods()
		return len(all) == pods && !slices.ContainsFunc(all, func(p corev1.Pod) bool { return !isReady(p) || p.DeletionTimestamp != nil })
	})
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

func (k *kubelet) count() (all, ready int) {
	for _, pod := range k.pods {
		if pod.Labels["app"] != ControllerName {
			if all++; isReady(pod) && pod.DeletionTimestamp == nil {
				ready++
			}
		}
	}
	return all, ready
}

func (n *Namespace) startKubelet() {
	n.pods, n.faults = map[string]corev1.Pod{}, map[string]string{}
	events, err := n.resource(Pods).Watch(n.t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	testkit.NoError(n.t, err)
	n.loops.Go(func() {
		for event := range events.ResultChan() {
			var pod corev1.Pod
			if object, ok := event.Object.(*unstructured.Unstructured); ok && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) == nil {
				n.see(event.Type, pod)
			}
		}
		if n.t.Context().Err() == nil {
			n.t.Error("the kubelet's watch has ended, so its meter cannot be trusted")
		}
	})
}

func (n *Namespace) see(event watch.EventType, pod corev1.Pod) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	before := n.pods[pod.Name]
	n.pods[pod.Name] = pod
	switch {
	case event == watch.Deleted:
		delete(n.pods, pod.Name)
	case event == watch.Added:
		if app := pod.Labels["app"]; app != ControllerName {
			n.meter.Made = append(n.meter.Made, app)
		}
		n.loops.Go(func() { n.startPod(pod) })
	case pod.DeletionTimestamp != nil && before.DeletionTimestamp == nil:
		n.loops.Go(func() {
			for n.sleep(stopDelay) {
				if !n.Linger.Load() {
					_ = n.resource(Pods).Delete(n.t.Context(), pod.Name, *metav1.NewDeleteOptions(0)) // It may have gone.
					return
				}
			}
		})
	}
	all, ready := n.count()
	n.meter.Peak, n.meter.FewestReady = max(n.meter.Peak, all), min(n.meter.FewestReady, ready)
}

// sleep reports whether the test is still on.
func (n *Namespace) sleep(length time.Duration) bool {
	select {
	case <-n.t.Context().Done():
		return false
	case <-time.After(length):
		return true
	}
}

// startPod ends when the pod runs or has gone.
func (n *Namespace) startPod(pod corev1.Pod) {
	// Only a pod that is bound to a node is given time to terminate.
	err := n.Create(Pods, "{apiVersion: v1, kind: Binding, metadata: {name: "+pod.Name+"}, target: {kind: Node, name: node}}", "binding")
	for told := ""; err == nil && n.sleep(startDelay); {
		status := corev1.PodStatus{Phase: corev1.PodPending}
		ready, reasons := corev1.ConditionFalse, ""
		for _, container := range pod.Spec.Containers {
			state := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
			if reason := n.fault(container.Image); reason != "" {
				state.State.Waiting, reasons = &corev1.ContainerStateWaiting{Reason: reason}, reasons+reason
			}
			status.ContainerStatuses = append(status.ContainerStatuses, state)
		}
		if reasons == "" {
			status.Phase, ready = corev1.PodRunning, corev1.ConditionTrue
		} else if reasons == told {
			continue
		}
		status.Conditions, told = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.Now()}}, reasons
		value, _ := json.Marshal(status) // A status always encodes.
		_, err = n.resource(Pods).Patch(n.t.Context(), pod.Name, types.MergePatchType, fmt.Appendf(nil, `{"status": %s}`, value), metav1.PatchOptions{}, "status")
		if reasons == "" {
			return
		}
	}
}

func (k *kubelet) fault(image string) string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for part, reason := range k.faults {
		if strings.Contains(image, part) {
			return reason
		}
	}
	return ""
}
