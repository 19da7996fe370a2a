package kube

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdfast-release/holdfast/internal/waves"
)

var (
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	replicaSets = appsv1.SchemeGroupVersion.WithResource("replicasets")
	configMaps  = corev1.SchemeGroupVersion.WithResource("configmaps")
	leases      = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
)

// listedResources returns what Look lists. Owners come first, so that no pod's state is older than its workload's.
func listedResources() []schema.GroupVersionResource {
	var resources []schema.GroupVersionResource
	for _, kind := range workloadKinds {
		resources = append(resources, kind.resource)
	}
	return append(resources,
		replicaSets,
		corev1.SchemeGroupVersion.WithResource("pods"),
		corev1.SchemeGroupVersion.WithResource("resourcequotas"),
	)
}

// Look reads the environment, with one list for each kind and namespace.
func (c *Client) Look(ctx context.Context) (waves.Cluster, error) {
	found := newObjects()
	found.complete = true
	for _, namespace := range c.Namespaces {
		for _, resource := range listedResources() {
			if err := c.list(ctx, resource, namespace, found.add); err != nil {
				return waves.Cluster{}, err
			}
		}
	}
	if c.ConfigMap != nil {
		object, err := c.get(ctx, configMaps, *c.ConfigMap)
		if err == nil && object != nil {
			err = found.add(*object)
		}
		if err != nil {
			return waves.Cluster{}, err
		}
	}
	return found.cluster()
}
