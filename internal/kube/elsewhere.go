package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// withTemplate is any object that makes pods from spec.template.
type withTemplate struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// LookElsewhere reads the templates of the workloads outside the environment's namespaces, with one list for each kind.
// It also returns the lists that the cluster refused.
func (c *Client) LookElsewhere(ctx context.Context) (workloads []waves.Workload, unseen []string, err error) {
	keep := func(object unstructured.Unstructured) error {
		if slices.Contains(c.Namespaces, object.GetNamespace()) {
			return nil
		}
		read, err := decode[withTemplate](object)
		if err != nil {
			return err
		}
		w := templateView(read.ObjectMeta, read.Spec.Template.Spec)
		w.Kind = waves.Kind(object.GetKind())
		workloads = append(workloads, w)
		return nil
	}
	for _, resource := range workloadResources(false) {
		if err := c.listIfAllowed(ctx, resource, "", keep, &unseen); err != nil {
			return nil, nil, err
		}
	}
	return workloads, unseen, nil
}
