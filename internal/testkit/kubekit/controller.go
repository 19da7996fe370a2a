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
	"sigs.k8s.io/yaml"

	"github.com/holdfast-release/holdfast/internal/imageref"
)

// The names of the controller's Deployment and its ConfigMap.
const (
	ControllerName = "controller"
	ConfigMapName  = "model-serving-config"
)

const reconcileInterval = 150 * time.Millisecond

// Image is a reference as the controller's settings have it.
type Image struct{ Name, Tag, Digest string }

// withDefaults returns the reference, with the name and the tag of another where it has none. A digest wins over a tag.
func (i Image) withDefaults(defaults Image) string {
	name := cmp.Or(i.Name, defaults.Name)
	if i.Digest != "" {
		return imageref.ByDigest(name, i.Digest).String()
	}
	return imageref.ByTag(name, cmp.Or(i.Tag, defaults.Tag)).String()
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

// Controller stands in for ModelMesh's controller. Each pod of the Deployment ControllerName is active from when it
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
			if builds := c.activeBuilds(); len(builds) > 0 {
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

func (c *Controller) activeBuilds() (builds []Build) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	pods := c.n.Pods()
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	for _, pod := range pods {
		container := pod.Spec.Containers[0]
		build, known := c.builds[container.Image]
		if !known || build.Stuck || !isReady(pod) {
			continue
		}
		builds = append(builds, build)
		if slices.Contains(container.Args, "--leader-elect") {
			break
		}
	}
	return builds
}

// settings is the config.yaml in the controller's ConfigMap.
type settings struct {
	ModelMeshImage, StorageHelperImage Image
	RestProxy                          struct {
		Enabled *bool
		Image   Image
	}
}

// images returns a runtime's images, by container.
func (s settings) images(runtime Runtime, build Build) map[string]string {
	images := map[string]string{"mesh": s.ModelMeshImage.withDefaults(build.Mesh), "server": "example/server:1"}
	if !runtime.NoAdapter {
		images["adapter"] = s.StorageHelperImage.withDefaults(build.Adapter)
	}
	if enabled := s.RestProxy.Enabled; enabled == nil || *enabled {
		images["proxy"] = s.RestProxy.Image.withDefaults(build.Proxy)
	}
	return images
}

func (c *Controller) reconcile(build Build) error {
	configMaps, err := list[corev1.ConfigMap](c.n, ConfigMaps)
	if err != nil {
		return err
	}
	var settings settings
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
		images := settings.images(runtime, build)
		err = cmp.Or(err, c.write(runtime, images, build.Variable, live))
	}
	return err
}

// write creates a runtime's Deployment, or replaces its containers if they are out of date.
func (c *Controller) write(
	runtime Runtime, images map[string]string, variable string, live map[string]appsv1.Deployment,
) error {
	var containers []string
	for _, name := range slices.Sorted(maps.Keys(images)) {
		fields := fmt.Sprintf("name: %s, image: %q", name, images[name])
		if name == "server" {
			fields += fmt.Sprintf(", env: [{name: BUILD, value: %q}]", variable)
			fields += fmt.Sprintf(", resources: {limits: {%s}}", runtime.Resources)
		}
		containers = append(containers, "{"+fields+"}")
	}
	deployment, exists := live[runtime.Name]
	if !exists {
		const strategy = "strategy: {rollingUpdate: {maxSurge: 75%, maxUnavailable: 15%}}"
		return c.n.Create(Deployments, Deployment(runtime.Name, 2, strategy, containers...))
	}
	if isUpToDate(deployment.Spec.Template.Spec.Containers, images, variable) {
		return nil
	}
	text := "{spec: {template: {spec: {containers: [" + strings.Join(containers, ", ") + "]}}}}"
	patch, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return err
	}
	return c.n.mergePatch(Deployments, runtime.Name, patch)
}

func isUpToDate(containers []corev1.Container, images map[string]string, variable string) bool {
	if len(containers) != len(images) {
		return false
	}
	for _, container := range containers {
		if container.Image != images[container.Name] {
			return false
		}
		if container.Name == "server" && container.Env[0].Value != variable {
			return false
		}
	}
	return true
}

// Deployment returns a manifest, from the YAML of more of its spec and of its containers.
func Deployment(name string, replicas int, spec string, containers ...string) string {
	const manifest = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s, labels: {app: %[1]s}}, " +
		"spec: {replicas: %[2]d, selector: {matchLabels: {app: %[1]s}},\n" +
		"  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [%[3]s]}}, %[4]s}}\n"
	return fmt.Sprintf(manifest, name, replicas, strings.Join(containers, ", "), spec)
}
