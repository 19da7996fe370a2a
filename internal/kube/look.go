package kube

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kuberef"
	"github.com/holdfast-release/holdfast/internal/waves"
)

var (
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	replicaSets = appsv1.SchemeGroupVersion.WithResource("replicasets")
	configMaps  = corev1.SchemeGroupVersion.WithResource("configmaps")

	// listed has owners before what they own, so that no pod is older news than its workload.
	listed = []schema.GroupVersionResource{
		deployments, appsv1.SchemeGroupVersion.WithResource("statefulsets"), appsv1.SchemeGroupVersion.WithResource("daemonsets"),
		replicaSets, corev1.SchemeGroupVersion.WithResource("pods"), corev1.SchemeGroupVersion.WithResource("resourcequotas"),
	}
)

// objects is what a look has found.
type objects struct {
	deployments  []appsv1.Deployment
	statefulSets []appsv1.StatefulSet
	daemonSets   []appsv1.DaemonSet
	replicaSets  []appsv1.ReplicaSet
	pods         []corev1.Pod
	quotas       []corev1.ResourceQuota
	configMaps   []corev1.ConfigMap
	// complete is set if pods has every pod of the namespaces.
	complete bool
}

func (o *objects) add(object unstructured.Unstructured) error {
	switch object.GetAPIVersion() + " " + object.GetKind() {
	case "apps/v1 Deployment":
		return decode(object, &o.deployments)
	case "apps/v1 StatefulSet":
		return decode(object, &o.statefulSets)
	case "apps/v1 DaemonSet":
		return decode(object, &o.daemonSets)
	case "apps/v1 ReplicaSet":
		return decode(object, &o.replicaSets)
	case "v1 Pod":
		return decode(object, &o.pods)
	case "v1 ResourceQuota":
		return decode(object, &o.quotas)
	case "v1 ConfigMap":
		return decode(object, &o.configMaps)
	}
	return nil
}

// Look reads the environment, with one list for each kind and namespace.
func (c *Client) Look(ctx context.Context) (waves.Cluster, error) {
	found := objects{complete: true}
	for _, namespace := range c.Namespaces {
		for _, resource := range listed {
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

const listingCommand = "kubectl get deployments,statefulsets,daemonsets,replicasets,pods,resourcequotas,configmaps -o yaml"

// ReadListing reads an environment from the output of "kubectl get -o yaml", or several of them.
func ReadListing(text string, scope kuberef.Scope) (waves.Cluster, error) {
	var found objects
	add := func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		if object.GetNamespace() == "" {
			object.SetNamespace(scope.Namespaces[0])
		}
		isOtherConfigMap := object.GetKind() == "ConfigMap" && (scope.ConfigMap == nil || *scope.ConfigMap != kuberef.Ref{Namespace: object.GetNamespace(), Name: object.GetName()})
		if isOtherConfigMap || !slices.Contains(scope.Namespaces, object.GetNamespace()) {
			return nil
		}
		return found.add(*object)
	}
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		var document unstructured.Unstructured
		err := decoder.Decode(&document.Object)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && document.IsList() {
			err = document.EachListItem(add)
		} else if err == nil && document.Object != nil {
			err = add(&document)
		}
		if err != nil {
			return waves.Cluster{}, fault.Invalid.Errorf("the listing cannot be read: %w; make it with \"%s\"", err, listingCommand)
		}
	}
	cluster, err := found.cluster()
	if err == nil && len(cluster.Workloads) == 0 {
		err = fault.Invalid.Errorf("the listing has no workload in %s: make it with \"%s\"", strings.Join(scope.Namespaces, ", "), listingCommand)
	}
	if len(found.pods) == 0 {
		cluster.Notes = append(cluster.Notes, "The listing has no pods, so each workload is taken to run its template.")
		for i := range cluster.Workloads {
			w := &cluster.Workloads[i]
			w.Pods = slices.Repeat([]waves.Pod{{Images: w.Images, Ready: true}}, min(max(w.Replicas, 0), maxAssumedPods))
		}
	}
	if scope.ConfigMap != nil && len(found.configMaps) == 0 {
		cluster.Notes = append(cluster.Notes, "The listing lacks the ConfigMap "+scope.ConfigMap.String()+", so it is taken to be empty.")
	}
	return cluster, err
}

// maxAssumedPods is the most pods that Kubernetes supports in a cluster.
const maxAssumedPods = 150_000
