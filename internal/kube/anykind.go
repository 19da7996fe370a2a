package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdfast-release/holdfast/internal/kuberef"
)

// discover returns the resource of a kind, or nil if the cluster does not serve it.
func (c *Client) discover(
	ctx context.Context, apiVersion, kind string,
) (resource *schema.GroupVersionResource, namespaced bool, err error) {
	version, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return nil, false, err
	}
	root := "/apis"
	if version.Group == "" {
		root = "/api"
	}
	body, err := c.rest.Get().AbsPath(root, apiVersion).SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil, false, nil
	}
	var served metav1.APIResourceList
	if err == nil {
		err = json.Unmarshal(body, &served)
	}
	for _, candidate := range served.APIResources {
		isSubresource := strings.Contains(candidate.Name, "/")
		if candidate.Kind == kind && !isSubresource {
			return new(version.WithResource(candidate.Name)), candidate.Namespaced, nil
		}
	}
	return nil, false, explain(err, "looking up %s", apiVersion)
}

// Matching returns the environment's objects of a kind that have a value at a path.
// A list on the way matches if any item does.
func (c *Client) Matching(
	ctx context.Context, apiVersion, kind string, keys []string, value string,
) (names []string, served bool, err error) {
	resource, namespaced, err := c.discover(ctx, apiVersion, kind)
	if resource == nil {
		return nil, false, err
	}
	namespaces := c.Namespaces
	if !namespaced {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		err := c.list(ctx, *resource, namespace, func(object unstructured.Unstructured) error {
			if hasValue(object.Object, keys, value) {
				names = append(names, path.Join(namespace, object.GetName()))
			}
			return nil
		})
		if err != nil {
			return nil, true, err
		}
	}
	return names, true, nil
}

func hasValue(node any, keys []string, value string) bool {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			if hasValue(item, keys, value) {
				return true
			}
		}
		return false
	case map[string]any:
		return len(keys) > 0 && hasValue(node[keys[0]], keys[1:], value)
	}
	return node != nil && len(keys) == 0 && fmt.Sprint(node) == value
}

// withConditions is any object whose status has the standard conditions.
type withConditions struct {
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// Since returns when an object's condition became true or, for the condition "", when the object was created.
// It is zero if the condition is not true, or the object is absent or being deleted.
func (c *Client) Since(ctx context.Context, o kuberef.Object, condition string) (time.Time, error) {
	resource, namespaced, err := c.discover(ctx, o.APIVersion, o.Kind)
	if resource == nil {
		return time.Time{}, err
	}
	if !namespaced {
		o.Namespace = ""
	} else if o.Namespace == "" {
		o.Namespace = c.Namespaces[0]
	}
	object, err := c.get(ctx, *resource, kuberef.Ref{Namespace: o.Namespace, Name: o.Name})
	if object == nil || err != nil || object.GetDeletionTimestamp() != nil {
		return time.Time{}, err
	}
	if condition == "" {
		return object.GetCreationTimestamp().Time, nil
	}
	read, err := decode[withConditions](*object)
	if err != nil {
		return time.Time{}, err
	}
	for _, found := range read.Status.Conditions {
		if found.Type == condition && found.Status == metav1.ConditionTrue {
			return found.LastTransitionTime.Time, nil
		}
	}
	return time.Time{}, nil
}
