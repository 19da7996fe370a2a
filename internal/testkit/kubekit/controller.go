//go:build e2e

package kubekit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// The names of the controller's Deployment and its ConfigMap.
const (
	ControllerName = "controller"
	ConfigMapName  = "model-serving-config"
)

const reconcileInterval = 150 * time.Millisecond

// Image is a reference as the controller's settings have it.
type Image struct{ Name, Tag, Digest string }

func (i Image) over(defaults Image) string {
	if name := cmp.Or(i.Name, defaults.Name); i.Digest != "" {
		return name + "@" + i.Digest
	}
	return cmp.Or(i.Name, defaults.Name) + ":" + cmp.Or(i.Tag, defaults.Tag)
}

// Build is how one image of the controller behaves.
type Build struct {
	Mesh, Adapter, Proxy Image
	// Variable is what its Go code puts in every template.
	Variable string
	// IgnoresConfig makes it write its defaults, whatever the ConfigMap says.
	IgnoresConfig bool
	// Stuck makes it write nothing.
	Stuck bool
}

// Runtime is a Deployment that the controller keeps.
type Runtime struct {
	Name      string
	NoAdapter bool
	// Resources is the YAML of its model server's limits.
	Resources string
}

// Controller stands in for ModelMesh's controller. Each pod of the Deployment ControllerName is at work from when it
// is Ready until it has gone; with the flag --leader-elect, only the oldest. It applies the ConfigMap at once to every
// runtime, checks nothing, and leaves spec.paused and annotations alone.
type Controller struct {
	n        *Namespace
	mutex    sync.Mutex
	builds   map[string]Build
	runtimes []Runtime
}

// StartController runs the controller for as long as it has pods.
func (n *Namespace) StartController(runtimes ...Runtime) *Controller {
	c := &Controller{n: n, builds: map[string]Build{}, runtimes: runtimes}
	n.loops.Go(func() {
		for turn := 0; n.sleep(reconcileInterval); turn++ {
			if builds := c.atWork(); len(builds) > 0 {
				_ = c.reconcile(builds[turn%len(builds)]) // As any controller, it tries again.
			}
		}
	})
	return c
}

// Knows says how the controller behaves when it runs an image.
func (c *Controller) Knows(image string, build Build) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.builds[image] = build
}

// Add adds a runtime.
func (c *Controller) Add(runtime Runtime) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.runtimes = append(c.runtimes, runtime)
}

func (c *Controller) atWork() (builds []Build) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	pods := c.n.Pods()
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, pod := range pods {
		if build, known := c.builds[pod.Spec.Containers[0].Image]; known && !build.Stuck && isReady(pod) {
			if builds = append(builds, build); slices.Contains(pod.Spec.Containers[0].Args, "--leader-elect") {
				break
			}
		}
	}
	return builds
}

func (c *Controller) reconcile(build Build) error {
	configMaps, err := list[corev1.ConfigMap](c.n, ConfigMaps)
	if err != nil {
		return err
	}
	var settings struct {
		ModelMeshImage, StorageHelperImage Image
		RestProxy                          struct {
			Enabled *bool
			Image   Image
		}
	}
	if !build.IgnoresConfig {
		if err := yaml.Unmarshal([]byte(configMaps[ConfigMapName].Data["config.yaml"]), &settings); err != nil {
			return err
		}
	}
	live, err := list[appsv1.Deployment](c.n, Deployments)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	runtimes := slices.Clone(c.runtimes)
	c.mutex.Unlock()
	for _, runtime := range runtimes {
		images := map[string]string{"mesh": settings.ModelMeshImage.over(build.Mesh), "server": "example/server:1"}
		if !runtime.NoAdapter {
			images["adapter"] = settings.StorageHelperImage.over(build.Adapter)
		}
		if enabled := settings.RestProxy.Enabled; enabled == nil || *enabled {
			images["proxy"] = settings.RestProxy.Image.over(build.Proxy)
		}
		err = cmp.Or(err, c.write(runtime, images, build.Variable, live))
	}
	return err
}

func (c *Controller) write(runtime Runtime, images map[string]string, variable string, live map[string]appsv1.Deployment) error {
	var containers []string
	for _, name := range slices.Sorted(maps.Keys(images)) {
		var extra string
		if name == "server" {
			extra = fmt.Sprintf(", env: [{name: BUILD, value: %q}], resources: {limits: {%s}}", variable, runtime.Resources)
		}
		containers = append(containers, fmt.Sprintf("{name: %s, image: %q%s}", name, images[name], extra))
	}
	manifest := Deployment(runtime.Name, 2, "strategy: {rollingUpdate: {maxSurge: 75%, maxUnavailable: 15%}}", containers...)
	deployment, exists := live[runtime.Name]
	if !exists {
		return c.n.Create(Deployments, manifest)
	}
	current := deployment.Spec.Template.Spec.Containers
	if len(current) == len(images) && !slices.ContainsFunc(current, func(container corev1.Container) bool {
		return container.Image != images[container.Name] || container.Name == "server" && container.Env[0].Value != variable
	}) {
		return nil
	}
	patch, err := yaml.YAMLToJSON([]byte("{spec: {template: {spec: {containers: [" + strings.Join(containers, ", ") + "]}}}}"))
	if err == nil {
		_, err = c.n.resource(Deployments).Patch(c.n.t.Context(), runtime.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

// Deployment returns a manifest, from the YAML of more of its spec and of its containers.
func Deployment(name string, replicas int, spec string, containers ...string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, labels: {app: %[1]s}}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},\n"+
		"  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [%[3]s]}}, %s}}\n", name, replicas, strings.Join(containers, ", "), spec)
}
