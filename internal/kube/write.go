package kube

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/holdfast-release/holdfast/internal/kuberef"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Edit changes a Deployment.
func (c *Client) Edit(ctx context.Context, w waves.Workload, edit waves.Edit) error {
	p := patch{Metadata: patchMeta{Annotations: map[string]*string{}}}
	if edit.IfUnchanged {
		p.Metadata.ResourceVersion = w.ResourceVersion
	}
	if edit.Hold != "" {
		p.Spec.Paused = new(true)
		p.Metadata.Annotations[HolderAnnotation] = &edit.Hold
	} else if edit.Free {
		p.Spec.Paused = new(false)
		p.Metadata.Annotations[HolderAnnotation] = nil
	}
	if edit.Save != nil || edit.Forget {
		p.Metadata.Annotations[SavedAnnotation] = savedText(edit.Save)
	}
	if edit.Restart {
		now := time.Now().UTC().Format(time.RFC3339)
		p.Spec.Template.Metadata.Annotations = map[string]*string{restartAnnotation: &now}
	}
	pod := &p.Spec.Template.Spec
	for _, name := range slices.Sorted(maps.Keys(edit.Images)) {
		container := patchContainer{Name: name, Image: edit.Images[name]}
		if slices.Contains(w.InitContainers, name) {
			pod.InitContainers = append(pod.InitContainers, container)
		} else {
			pod.Containers = append(pod.Containers, container)
		}
	}
	return c.patch(ctx, deployments, kuberef.Ref{Namespace: w.Namespace, Name: w.Name}, p)
}

// Shrink takes one pod from a ReplicaSet. A controller would revert a change
// to the Deployment's replicas or strategy, but it leaves the ReplicaSet alone.
func (c *Client) Shrink(ctx context.Context, namespace string, set waves.ReplicaSet) error {
	return c.patch(ctx, replicaSets, kuberef.Ref{Namespace: namespace, Name: set.Name}, patch{
		Metadata: patchMeta{ResourceVersion: set.ResourceVersion},
		Spec:     patchSpec{Replicas: new(set.Replicas - 1)},
	})
}

// Wake makes a ReplicaSet try now to create its pods. After many refusals it would back off for minutes.
func (c *Client) Wake(ctx context.Context, namespace string, set waves.ReplicaSet) error {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	return c.patch(ctx, replicaSets, kuberef.Ref{Namespace: namespace, Name: set.Name}, patch{
		Metadata: patchMeta{Annotations: map[string]*string{wakeAnnotation: &now}},
	})
}

// WriteConfigMap writes the data and the saved references together,
// unless the ConfigMap has changed since it was read.
func (c *Client) WriteConfigMap(ctx context.Context, m waves.ConfigMap) error {
	if m.ResourceVersion == "" {
		return c.createConfigMap(ctx, m)
	}
	return c.patch(ctx, configMaps, *c.ConfigMap, patch{
		Metadata: patchMeta{
			ResourceVersion: m.ResourceVersion,
			Annotations:     map[string]*string{SavedAnnotation: savedText(m.Saved)},
		},
		Data: m.Data,
	})
}

func (c *Client) createConfigMap(ctx context.Context, m waves.ConfigMap) error {
	created := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: c.ConfigMap.Name},
		Data:       m.Data,
	}
	if m.Saved != nil {
		created.Annotations = map[string]string{SavedAnnotation: *savedText(m.Saved)}
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(created)
	if err != nil {
		return err
	}
	api := c.dynamic.Resource(configMaps).Namespace(c.ConfigMap.Namespace)
	options := metav1.CreateOptions{FieldManager: fieldManager, DryRun: c.dryRun}
	_, err = api.Create(ctx, &unstructured.Unstructured{Object: object}, options)
	return explain(err, "creating configmaps %s", c.ConfigMap)
}
