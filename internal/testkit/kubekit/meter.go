//go:build e2e

package kubekit

import "slices"

// Meter is what the pods other than the controller's have done since it was reset.
type Meter struct {
	// Peak includes terminating pods.
	Peak, FewestReady int
	// Made has the workload of each new pod, in order.
	Made []string
}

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

// count leaves out the controller's pods.
func (k *kubelet) count() (all, ready int) {
	for _, pod := range k.pods {
		if pod.Labels["app"] == ControllerName {
			continue
		}
		all++
		if isServing(pod) {
			ready++
		}
	}
	return all, ready
}
