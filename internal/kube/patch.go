package kube

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kuberef"
)

const fieldManager = "holdfast"

// patch is a strategic merge patch. A nil annotation is removed.
type patch struct {
	Metadata patchMeta         `json:"metadata,omitzero"`
	Spec     patchSpec         `json:"spec,omitzero"`
	Data     map[string]string `json:"data,omitempty"`
}

type patchMeta struct {
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

type patchSpec struct {
	Paused   *bool         `json:"paused,omitempty"`
	Replicas *int          `json:"replicas,omitempty"`
	Template patchTemplate `json:"template,omitzero"`
}

type patchTemplate struct {
	Metadata patchMeta    `json:"metadata,omitzero"`
	Spec     patchPodSpec `json:"spec,omitzero"`
}

type patchPodSpec struct {
	InitContainers []patchContainer `json:"initContainers,omitempty"`
	Containers     []patchContainer `json:"containers,omitempty"`
}

type patchContainer struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

func (c *Client) patch(ctx context.Context, resource schema.GroupVersionResource, ref kuberef.Ref, p patch) error {
	if c.dryRun != nil {
		p.Metadata.ResourceVersion = "" // A dry run asks only whether admission would agree.
	}
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	api := c.dynamic.Resource(resource).Namespace(ref.Namespace)
	options := metav1.PatchOptions{FieldManager: fieldManager, DryRun: c.dryRun}
	_, err = api.Patch(ctx, ref.Name, types.StrategicMergePatchType, body, options)
	if apierrors.IsNotFound(err) {
		return fault.Unavailable.Errorf("changing %s %s: %w", resource.Resource, ref, ErrChanged)
	}
	return explain(err, "changing %s %s", resource.Resource, ref)
}
