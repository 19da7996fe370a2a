//go:build e2e

package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/rollout"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/kubekit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// fleet is the product, and a namespace that is its environment "prod".
type fleet struct {
	*product
	cluster    *kubekit.Namespace
	controller *kubekit.Controller
	// base is the environment's configuration, to which environment adds.
	base string
}

const userSettings = "# Ours.\npodsPerRuntime: 2\nrestProxy:\n  enabled: true # Clients need it.\n"

// newPlainFleet has no controller and no workloads.
func newPlainFleet(t *testing.T) *fleet {
	f := &fleet{cluster: kubekit.New(t)}
	f.product = newProduct(t, plan.ViaPromote)
	f.write("prod.kubeconfig", f.cluster.Kubeconfig())
	f.base = fmt.Sprintf("kubeconfig: prod.kubeconfig\nnamespaces: [%s]\nsettle: 1s\n", f.cluster.Name)
	f.environment("")
	return f
}

// newFleet has runtimes of two pods, r1 the smallest and the last without an adapter, on the controller's defaults. v1.0.1 is what they run.
func newFleet(t *testing.T, runtimes int, resources string) *fleet {
	f := newPlainFleet(t)
	f.populate(runtimes, resources, "example/controller:1", "--leader-elect")
	return f
}

// newLedFleet is newFleet with the controller as the project's lead.
func newLedFleet(t *testing.T, runtimes int, flags string) *fleet {
	f := newPlainFleet(t)
	f.addReleased("controller", "lead: true")
	f.populate(runtimes, "", f.image("controller")+":v1.0.1", flags)
	return f
}

// addReleased adds a component that is at v1.0.0 like the others.
func (f *fleet) addReleased(name, extra string) {
	f.add(name)
	f.repos[name].Git("tag", "v1.0.0")
	f.registry.Push("org/"+name+":v1.0.0", "1")
	f.build(name, f.repos[name].Git("rev-parse", "HEAD"))
	f.set(name, extra)
}

func (f *fleet) populate(runtimes int, resources, controller, flags string) {
	f.base += "configMap: {name: " + kubekit.ConfigMapName + "}\n"
	f.environment("")
	f.controller = f.cluster.StartController()
	f.controller.Knows(controller, f.defaults())
	for i := 1; i <= runtimes; i++ {
		f.controller.Add(kubekit.Runtime{Name: fmt.Sprint("r", i), NoAdapter: i == runtimes, Resources: fmt.Sprintf("memory: %dGi, %s", i, resources)})
	}
	f.cluster.Apply(settingsManifest(userSettings) + "---\n" + kubekit.Deployment(kubekit.ControllerName, 1, "", fmt.Sprintf("{name: manager, image: %q, args: [%s]}", controller, flags)))
	f.release("v1.0.1")
	f.cluster.Settle(2*runtimes + 1)
	f.cluster.Reset()
}

func settingsManifest(settings string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {config.yaml: %q, other: kept}}\n", kubekit.ConfigMapName, settings)
}

func (f *fleet) defaults() kubekit.Build {
	image := func(name string) kubekit.Image { return kubekit.Image{Name: f.image(name), Tag: "v1.0.0"} }
	return kubekit.Build{Mesh: image("mesh"), Adapter: image("adapter"), Proxy: image("proxy")}
}

// environment configures prod, and more of the project.
func (f *fleet) environment(extra string, project ...string) {
	f.set("", "environments:\n  - name: prod\n"+indent(f.base+extra, 4)+strings.Join(project, "\n"))
}

// ship releases a change to a component, and returns its digest.
func (f *fleet) ship(version, name string) string {
	_, digest := f.change(name, version)
	f.release(version)
	return digest
}

// deploy applies a plain Deployment of a component's first image.
func (f *fleet) deploy(name, component string, replicas int, spec string) {
	f.cluster.Apply(kubekit.Deployment(name, replicas, spec, fmt.Sprintf("{name: app, image: '%s:v1.0.0'}", f.image(component))))
}

func inProd(args ...string) []string { return append(args, "--env", "prod") }

func (f *fleet) impact(version string) rollout.Impact {
	f.t.Helper()
	return decode[rollout.Impact](f.cli, inProd("impact", version)...)
}

func (f *fleet) startRollout(args ...string) *process {
	return f.start(append(inProd("rollout", "--yes"), args...)...)
}

// rollOut runs a rollout command that must complete, and checks that it leaves no mark.
func (f *fleet) rollOut(args ...string) rollout.View {
	f.t.Helper()
	if args[0] != "resume" {
		args = append(args, "--yes")
	}
	view := decode[rollout.View](f.cli, inProd(append([]string{"rollout"}, args...)...)...)
	testkit.Equal(f.t, "the state", view.State, waves.Completed)
	f.hasNoMarks()
	return view
}

func (f *fleet) deployments() map[string]appsv1.Deployment {
	return kubekit.List[appsv1.Deployment](f.cluster, kubekit.Deployments)
}

func (f *fleet) configMap() corev1.ConfigMap {
	return kubekit.List[corev1.ConfigMap](f.cluster, kubekit.ConfigMaps)[kubekit.ConfigMapName]
}

// paused returns the names of the paused Deployments.
func (f *fleet) paused() string {
	all := f.deployments()
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !all[name].Spec.Paused }), " ")
}

func (f *fleet) hasNoMarks() {
	f.t.Helper()
	for name, d := range f.deployments() {
		if d.Annotations[kube.HolderAnnotation]+d.Annotations[kube.SavedAnnotation] != "" {
			f.t.Errorf("%s is still marked: %v", name, d.Annotations)
		}
	}
	testkit.Equal(f.t, "the saved references", f.configMap().Annotations[kube.SavedAnnotation], "")
}

// running counts the pods that have an image whose reference has a text.
func (f *fleet) running(text string) (pods int) {
	for _, pod := range f.cluster.Pods() {
		if slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, text) }) {
			pods++
		}
	}
	return pods
}

func (f *fleet) podNames() (names []string) {
	for _, pod := range f.cluster.Pods() {
		names = append(names, pod.Name)
	}
	return names
}

// restarted returns the workloads that have made pods, in order.
func (f *fleet) restarted() string { return strings.Join(slices.Compact(f.cluster.Meter().Made), " ") }

// versions returns the resource versions that any write to the ConfigMap or a Deployment's spec would change.
func (f *fleet) versions() map[string]string {
	versions := map[string]string{"the ConfigMap": f.configMap().ResourceVersion}
	for name, d := range f.deployments() {
		versions[name] = fmt.Sprint(d.Generation)
	}
	return versions
}

func (f *fleet) eventually(what string, holds func() bool) {
	f.t.Helper()
	testkit.Eventually(f.t, what, holds)
}
