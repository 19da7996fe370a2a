package kube

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdfast-release/holdfast/internal/kuberef"
	"github.com/holdfast-release/holdfast/internal/manifests"
)

// servedKind is how the cluster serves a kind. Its resource is nil if it does not.
type servedKind struct {
	resource   *schema.GroupVersionResource
	namespaced bool
}

// kindsOf looks up the kind of each want, and each kind only once.
func (c *Client) kindsOf(ctx context.Context, wants []manifests.Want) (kinds []servedKind, err error) {
	known := map[string]servedKind{}
	for _, w := range wants {
		key := w.APIVersion + " " + w.Kind
		kind, found := known[key]
		if !found {
			if kind.resource, kind.namespaced, err = c.discover(ctx, w.APIVersion, w.Kind); err != nil {
				return nil, err
			}
			known[key] = kind
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

func (c *Client) placesOf(w manifests.Want, kind servedKind) (likely []string, fallback string) {
	if !kind.namespaced {
		return []string{""}, ""
	}
	return w.Namespaces(c.Namespaces)
}

// Lacks returns the wanted objects that the cluster does not have, or does not show.
func (c *Client) Lacks(ctx context.Context, wants []manifests.Want) (manifests.Lacks, error) {
	kinds, err := c.kindsOf(ctx, wants)
	if err != nil {
		return nil, err
	}
	seen := make([]manifests.Sighting, len(wants))
	for i, w := range wants {
		if seen[i], err = c.sight(ctx, w, kinds[i]); err != nil {
			return nil, err
		}
	}
	return manifests.Judge(wants, seen, c.Namespaces), nil
}

func (c *Client) sight(ctx context.Context, w manifests.Want, kind servedKind) (manifests.Sighting, error) {
	if kind.resource == nil {
		return manifests.Sighting{Unserved: true}, nil
	}
	likely, fallback := c.placesOf(w, kind)
	seen, err := c.copiesIn(ctx, *kind.resource, w.InstalledName(), likely)
	if err != nil || len(seen.Copies) > 0 || seen.Forbidden || fallback == "" {
		return seen, err
	}
	return c.copiesIn(ctx, *kind.resource, w.InstalledName(), []string{fallback})
}

func (c *Client) copiesIn(
	ctx context.Context, resource schema.GroupVersionResource, name string, namespaces []string,
) (seen manifests.Sighting, err error) {
	for _, namespace := range namespaces {
		object, err := c.get(ctx, resource, kuberef.Ref{Namespace: namespace, Name: name})
		switch {
		case errors.Is(err, errWithheld):
			seen.Forbidden = true
		case err != nil:
			return seen, err
		case object != nil:
			content, err := object.MarshalJSON()
			if err != nil {
				return seen, err
			}
			seen.Copies = append(seen.Copies, manifests.Copy{Namespace: namespace, JSON: content})
		}
	}
	return seen, nil
}

// NeedsToSee returns what Lacks takes. A kind that the cluster does not serve yet takes nothing.
func (c *Client) NeedsToSee(ctx context.Context, wants []manifests.Want) (needs []Permission, err error) {
	kinds, err := c.kindsOf(ctx, wants)
	for i, kind := range kinds {
		if kind.resource == nil {
			continue
		}
		likely, _ := c.placesOf(wants[i], kind)
		for _, namespace := range likely {
			ref := kuberef.Ref{Namespace: namespace, Name: wants[i].InstalledName()}
			needs = append(needs, Permission{"get", kind.resource.GroupResource(), ref})
		}
	}
	return needs, err
}
