package kube

import (
	"errors"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kuberef"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// ReadListing reads an environment from the output of "kubectl get -o yaml", or several of them.
func ReadListing(text string, scope kuberef.Scope) (waves.Cluster, error) {
	found := newObjects()
	err := eachObject(text, func(object *unstructured.Unstructured) error {
		if object.GetNamespace() == "" {
			object.SetNamespace(scope.Namespaces[0])
		}
		if !belongsTo(scope, object) {
			return nil
		}
		return found.add(*object)
	})
	if err != nil {
		return waves.Cluster{}, fault.Invalid.Errorf(
			"the listing cannot be read: %w; make it with %q", err, listingCommand())
	}

	found.now = latestTime(found.pods)
	cluster, err := found.cluster()
	// Pods whose controllers are all missing mean a listing of pods alone.
	standsAlone := slices.ContainsFunc(cluster.LeftAlone, func(w waves.Workload) bool { return w.Owner == "" })
	if err == nil && len(cluster.Workloads) == 0 && !standsAlone {
		namespaces := strings.Join(scope.Namespaces, ", ")
		err = fault.Invalid.Errorf("the listing has no workload in %s: make it with %q", namespaces, listingCommand())
	}
	if len(found.pods) == 0 {
		assumePods(cluster.Workloads)
		assumePods(cluster.LeftAlone)
		note := "The listing has no pods, so each workload is taken to run its template."
		cluster.Notes = append(cluster.Notes, note)
	}
	if scope.ConfigMap != nil && len(found.configMaps) == 0 {
		note := "The listing lacks the ConfigMap " + scope.ConfigMap.String() + ", so it is taken to be empty."
		cluster.Notes = append(cluster.Notes, note)
	}
	return cluster, err
}

// listingCommand returns the command whose output has all that Look would read.
func listingCommand() string {
	var names []string
	others := []schema.GroupVersionResource{priorityClasses, configMaps}
	for _, resource := range slices.Concat(listedResources(), optionalResources(), others) {
		names = append(names, resource.Resource)
	}
	return "kubectl get " + strings.Join(names, ",") + " -o yaml"
}

// eachObject calls use for each document of YAML or JSON or, if the document is a list, for each of its items.
func eachObject(text string, use func(*unstructured.Unstructured) error) error {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var document unstructured.Unstructured
		err := decoder.Decode(&document.Object)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case document.IsList():
			err = document.EachListItem(func(item runtime.Object) error {
				return use(item.(*unstructured.Unstructured))
			})
		case document.Object != nil:
			err = use(&document)
		}
		if err != nil {
			return err
		}
	}
}

func belongsTo(scope kuberef.Scope, object *unstructured.Unstructured) bool {
	ref := kuberef.Ref{Namespace: object.GetNamespace(), Name: object.GetName()}
	if !slices.Contains(scope.Namespaces, ref.Namespace) {
		return false
	}
	if object.GetKind() == "ConfigMap" {
		return scope.ConfigMap != nil && *scope.ConfigMap == ref
	}
	return true
}

// maxAssumedPods is the most pods that Kubernetes supports in a cluster.
const maxAssumedPods = 150_000

// assumePods gives each workload a Ready pod of its template for each replica.
func assumePods(workloads []waves.Workload) {
	for i := range workloads {
		w := &workloads[i]
		count := min(max(w.Replicas, 0), maxAssumedPods)
		w.Pods = slices.Repeat([]waves.Pod{{Images: w.Images, Ready: true}}, count)
	}
}
