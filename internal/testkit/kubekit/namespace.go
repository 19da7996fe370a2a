//go:build e2e

package kubekit

import (
	"cmp"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

// The resources that the stand-ins and the tests work on.
var (
	Pods        = corev1.SchemeGroupVersion.WithResource("pods")
	ConfigMaps  = corev1.SchemeGroupVersion.WithResource("configmaps")
	Deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
)

// Namespace is a test's own part of a cluster.
type Namespace struct {
	Name  string
	t     testing.TB
	plane *plane
	// loops are the stand-ins, which stop with the test.
	loops sync.WaitGroup
	kubelet
}

func newNamespace(t testing.TB, p *plane, name string) *Namespace {
	n := &Namespace{Name: name, t: t, plane: p}
	t.Cleanup(n.loops.Wait)
	n.Kubectl("create", "namespace", name)
	n.Grant("rbac.yaml")
	return n
}

// Grant applies a file of deploy, moved to this namespace.
func (n *Namespace) Grant(file string) {
	_, here, _, _ := runtime.Caller(0)
	text := testkit.ReadFile(n.t, filepath.Join(filepath.Dir(here), "../../../deploy", file))
	n.Apply(strings.ReplaceAll(text, "namespace: modelmesh-serving", "namespace: "+n.Name))
}

// Kubeconfig returns the text of Holdfast's kubeconfig.
func (n *Namespace) Kubeconfig() string { return n.plane.kubeconfig(HoldfastToken) }

// Front returns a proxy that signs in as Holdfast, and the text of a kubeconfig that goes through it.
func (n *Namespace) Front() (*testkit.Front, string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: n.plane.address})
	var err error
	proxy.Transport, err = rest.TransportFor(n.plane.config(HoldfastToken))
	testkit.NoError(n.t, err)
	front := testkit.NewFront(n.t, proxy)
	return front, kubeconfig("server: 'http://"+front.Host()+"'", "")
}

// Try runs kubectl as the administrator, with an input.
func (n *Namespace) Try(input string, args ...string) (output string, err error) {
	flags := []string{
		"--kubeconfig", n.plane.file("admin.kubeconfig"),
		"--cache-dir", n.plane.file("cache"),
		"--namespace", n.Name,
	}
	command := exec.Command("kubectl", append(flags, args...)...)
	command.Stdin = strings.NewReader(input)
	text, err := command.CombinedOutput()
	return string(text), err
}

func (n *Namespace) must(input string, args ...string) string {
	n.t.Helper()
	output, err := n.Try(input, args...)
	if err != nil {
		n.t.Fatalf("kubectl %v: %v\n%s", args, err, output)
	}
	return output
}

// Kubectl runs a command that must succeed.
func (n *Namespace) Kubectl(args ...string) string {
	n.t.Helper()
	return n.must("", args...)
}

// Apply applies manifests.
func (n *Namespace) Apply(manifests string) {
	n.t.Helper()
	// Without the marker, an older kubectl takes YAML that starts with a brace for JSON.
	n.must("---\n"+manifests, "apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-")
}

func (n *Namespace) resource(resource schema.GroupVersionResource) dynamic.ResourceInterface {
	return n.plane.client.Resource(resource).Namespace(n.Name)
}

// Create makes one object, without the cost of starting kubectl.
func (n *Namespace) Create(resource schema.GroupVersionResource, manifest string, subresources ...string) error {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
		return err
	}
	_, err := n.resource(resource).Create(n.t.Context(), &object, metav1.CreateOptions{}, subresources...)
	return err
}

func (n *Namespace) mergePatch(
	resource schema.GroupVersionResource, name string, patch []byte, subresources ...string,
) error {
	api := n.resource(resource)
	_, err := api.Patch(n.t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{}, subresources...)
	return err
}

func list[T any](n *Namespace, resource schema.GroupVersionResource) (items map[string]T, err error) {
	found, err := n.resource(resource).List(n.t.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	items = map[string]T{}
	for _, object := range found.Items {
		var item T
		err = cmp.Or(err, apiruntime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &item))
		items[object.GetName()] = item
	}
	return items, err
}

// List returns the objects of a resource, by name.
func List[T any](n *Namespace, resource schema.GroupVersionResource) map[string]T {
	n.t.Helper()
	items, err := list[T](n, resource)
	testkit.NoError(n.t, err)
	return items
}
