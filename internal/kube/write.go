package kube

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kuberef"
	"github.com/holdfast-release/holdfast/internal/waves"
)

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
	Paused   *bool `json:"paused,omitempty"`
	Replicas *int  `json:"replicas,omitempty"`
	Template struct {
		Metadata patchMeta `json:"metadata,omitzero"`
		Spec     struct {
			InitContainers []patchContainer `json:"initContainers,omitempty"`
			Containers     []patchContainer `json:"containers,omitempty"`
		} `json:"spec,omitzero"`
	} `json:"template,omitzero"`
}

type patchContainer struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

func (c *Client) patch(ctx context.Context, resource schema.GroupVersionResource, ref kuberef.Ref, p patch) error {
	if c.dryRun != nil {
		p.Metadata.ResourceVersion = "" // A trial asks only whether admission would agree.
	}
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	_, err = c.dynamic.Resource(resource).Namespace(ref.Namespace).Patch(ctx, ref.Name, types.StrategicMergePatchType, body, metav1.PatchOptions{FieldManager: fieldManager, DryRun: c.dryRun})
	if apierrors.IsNotFound(err) {
		return fault.Unavailable.Errorf("changing %s %s: %w", resource.Resource, ref, ErrChanged)
	}
	return explain(err, "changing %s %s", resource.Resource, ref)
}

// Edit is one write to a Deployment, whose parts happen together or not at all.
type Edit struct {
	// Hold pauses it under a holder's name, and Free undoes that.
	Hold string
	Free bool
	// Save notes its images for a later restore, and Forget removes the note.
	Save   waves.Images
	Forget bool
	Images waves.Images
	// Restart replaces its pods even if no image changes.
	Restart bool
}

// Edit changes a Deployment.
func (c *Client) Edit(ctx context.Context, w waves.Workload, edit Edit) error {
	ref, p := kuberef.Ref{Namespace: w.Namespace, Name: w.Name}, patch{Metadata: patchMeta{Annotations: map[string]*string{}}}
	if edit.Hold != "" {
		// Someone may have paused it since the look, and that pause would pass for ours.
		p.Spec.Paused, p.Metadata.Annotations[HolderAnnotation], p.Metadata.ResourceVersion = new(true), &edit.Hold, w.ResourceVersion
	} else if edit.Free {
		p.Spec.Paused, p.Metadata.Annotations[HolderAnnotation] = new(false), nil
	}
	if edit.Save != nil || edit.Forget {
		p.Metadata.Annotations[SavedAnnotation] = savedText(edit.Save)
	}
	if edit.Restart {
		p.Spec.Template.Metadata.Annotations = map[string]*string{restartAnnotation: new(time.Now().UTC().Format(time.RFC3339))}
	}
	for _, name := range slices.Sorted(maps.Keys(edit.Images)) {
		list := &p.Spec.Template.Spec.Containers
		if slices.Contains(w.InitContainers, name) {
			list = &p.Spec.Template.Spec.InitContainers
		}
		*list = append(*list, patchContainer{Name: name, Image: edit.Images[name]})
	}
	return c.patch(ctx, deployments, ref, p)
}

// Shrink takes one pod from a ReplicaSet. Unlike a Deployment's replicas or strategy, no controller puts that back.
func (c *Client) Shrink(ctx context.Context, namespace string, set waves.ReplicaSet) error {
	return c.patch(ctx, replicaSets, kuberef.Ref{Namespace: namespace, Name: set.Name}, patch{Metadata: patchMeta{ResourceVersion: set.ResourceVersion}, Spec: patchSpec{Replicas: new(set.Replicas - 1)}})
}

// Wake makes a ReplicaSet try again now. After many refusals it would wait for minutes.
func (c *Client) Wake(ctx context.Context, namespace string, set waves.ReplicaSet) error {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	return c.patch(ctx, replicaSets, kuberef.Ref{Namespace: namespace, Name: set.Name}, patch{Metadata: patchMeta{Annotations: map[string]*string{wakeAnnotation: &now}}})
}

// WriteConfigMap writes the data and the saved references together, unless the ConfigMap has changed since it was read.
func (c *Client) WriteConfigMap(ctx context.Context, m waves.ConfigMap) error {
	if m.ResourceVersion != "" {
		p := patch{Data: m.Data, Metadata: patchMeta{ResourceVersion: m.ResourceVersion, Annotations: map[string]*string{SavedAnnotation: savedText(m.Saved)}}}
		return c.patch(ctx, configMaps, *c.ConfigMap, p)
	}
	created := &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Name: c.ConfigMap.Name}, Data: m.Data}
	if m.Saved != nil {
		created.Annotations = map[string]string{SavedAnnotation: *savedText(m.Saved)}
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(created)
	if err != nil {
		return err
	}
	_, err = c.dynamic.Resource(configMaps).Namespace(c.ConfigMap.Namespace).Create(ctx, &unstructured.Unstructured{Object: object}, metav1.CreateOptions{FieldManager: fieldManager, DryRun: c.dryRun})
	return explain(err, "creating configmaps %s", c.ConfigMap)
}
