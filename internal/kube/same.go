package kube

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// comparisonTimeout is short, as another environment's outage must not hold up this one.
const comparisonTimeout = 5 * time.Second

// SameCluster reports whether another client reaches the same cluster, given namespaces that both may read.
// One cluster can have several addresses, as from inside and from outside, so then a workload's UID decides.
func (c *Client) SameCluster(ctx context.Context, other *Client, namespaces ...string) (bool, error) {
	if c.Server == other.Server {
		return true, nil
	}
	ctx, cancel := context.WithTimeout(ctx, comparisonTimeout)
	defer cancel()
	for _, namespace := range namespaces {
		ours, err := c.firstUID(ctx, namespace)
		if err != nil {
			return false, err
		}
		if ours != "" {
			theirs, err := other.firstUID(ctx, namespace)
			return ours == theirs, err
		}
	}
	return false, nil
}

// firstUID returns the UID of a namespace's first workload, or "" if it has none.
func (c *Client) firstUID(ctx context.Context, namespace string) (types.UID, error) {
	for _, resource := range workloadResources(false) {
		page, err := c.dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return "", explain(err, "listing %s", describeList(resource, namespace))
		}
		if len(page.Items) > 0 {
			return page.Items[0].GetUID(), nil
		}
	}
	return "", nil
}
