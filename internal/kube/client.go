// Package kube reads a cluster, or a saved listing of one, into plain values, and makes a rollout's few writes.
package kube

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kuberef"
)

const (
	requestTimeout = time.Minute
	// pageSize is large, as a look needs every object anyway, and each page is a round trip.
	pageSize = 5000
)

// client-go reports to the standard error what it also returns as an error, which would break the service's JSON log.
func init() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) }

// Client reaches one environment.
type Client struct {
	kuberef.Scope
	rest    *rest.RESTClient
	dynamic *dynamic.DynamicClient
	dryRun  []string
}

// Connect reads a kubeconfig; for "", the usual ones and then the pod's own account. It sends nothing yet.
func Connect(kubeconfig, contextName string, scope kuberef.Scope) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
	if kubeconfig != "" {
		// The deferred loader would answer a named file that is empty with the pod's own cluster.
		loaded, err := rules.Load()
		if err != nil {
			return nil, fault.Redacted(fault.Invalid.Errorf("reading the kubeconfig: %w", err))
		}
		loader = clientcmd.NewNonInteractiveClientConfig(*loaded, contextName, &clientcmd.ConfigOverrides{}, rules)
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fault.Invalid.Errorf("no kubeconfig names a cluster: set the environment's \"kubeconfig:\", or $KUBECONFIG")
	} else if err != nil {
		return nil, fault.Redacted(fault.Invalid.Errorf("reading the kubeconfig: %w", err))
	}
	config = dynamic.ConfigFor(config)
	// Writes are serial, and the server has its own fairness rules, so a limit here would only slow a large hold.
	config.QPS, config.Timeout, config.UserAgent, config.WarningHandler = -1, requestTimeout, "holdfast", rest.NoWarnings{}
	c := &Client{Scope: scope}
	if c.rest, err = rest.UnversionedRESTClientFor(config); err != nil {
		return nil, fault.Redacted(fault.Invalid.Errorf("reading the kubeconfig: %w", err))
	}
	c.dynamic = dynamic.New(c.rest)
	return c, nil
}

// DryRun returns a client whose writes pass admission and are then dropped.
func (c *Client) DryRun() *Client {
	dry := *c
	dry.dryRun = []string{metav1.DryRunAll}
	return &dry
}

// ErrChanged is a write to an object that has changed or gone since it was read. The cure is to look again.
var ErrChanged = errors.New("it has changed meanwhile")

// explain sorts an error of the API by what can be done about it.
func explain(err error, doing string, args ...any) error {
	if err == nil {
		return nil
	}
	doing = fmt.Sprintf(doing, args...)
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsResourceExpired(err):
		return fault.Unavailable.Errorf("%s: %w", doing, ErrChanged)
	case !answered, status.ErrStatus.Code >= 500, apierrors.IsTooManyRequests(err):
		return fault.Redacted(fault.Unavailable.Errorf("%s: the cluster does not answer: %w", doing, err))
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s: the cluster does not accept the kubeconfig's credentials", doing)
	}
	return fault.Redacted(fmt.Errorf("%s: %w", doing, err))
}

func (c *Client) list(ctx context.Context, resource schema.GroupVersionResource, namespace string, each func(unstructured.Unstructured) error) error {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := c.dynamic.Resource(resource).Namespace(namespace).List(ctx, options)
		if err != nil {
			return explain(err, "listing %s in %s", resource.Resource, namespace)
		}
		for _, item := range page.Items {
			if err := each(item); err != nil {
				return err
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}

// get returns nil for an object that is not there.
func (c *Client) get(ctx context.Context, resource schema.GroupVersionResource, ref kuberef.Ref) (*unstructured.Unstructured, error) {
	object, err := c.dynamic.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, explain(err, "reading %s %s", resource.Resource, ref.Name)
}
