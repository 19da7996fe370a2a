//go:build e2e

package kubekit

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestTheKubeletStartsPodsUnlessTheirImageFails(t *testing.T) {
	n := New(t)
	n.Fail("broken", "CrashLoopBackOff")
	testkit.NoError(t, n.Create(Deployments, Deployment("app", 1, "", "{name: app, image: broken}")))
	testkit.Eventually(t, "the pod has failed", func() bool {
		return slices.ContainsFunc(n.Pods(), func(pod corev1.Pod) bool { return len(pod.Status.ContainerStatuses) > 0 })
	})
	pod := n.Pods()[0]
	testkit.Equal(t, "the reason", pod.Status.ContainerStatuses[0].State.Waiting.Reason, "CrashLoopBackOff")
	testkit.Equal(t, "ready", isReady(pod), false)
	n.Fail("broken", "")
	n.Settle(1)

	n.Reset()
	n.Kubectl("set", "image", "deployment/app", "app=mended")
	testkit.Eventually(t, "the old pod has gone", func() bool {
		pods := n.Pods()
		return len(pods) == 1 && pods[0].Name != pod.Name
	})
	testkit.Equal(t, "the meter", n.Meter(), Meter{Peak: 2, FewestReady: 1, Made: []string{"app"}})
}

func TestTheControllerAppliesItsConfigMap(t *testing.T) {
	n := New(t)
	image := func(name string) Image { return Image{Name: name, Tag: "v1"} }
	controller := n.StartController(Runtime{Name: "runtime"})
	controller.Knows("controller:1", Build{Mesh: image("mesh"), Adapter: image("adapter"), Proxy: image("proxy")})
	n.Apply(Deployment(ControllerName, 1, "", "{name: manager, image: 'controller:1'}"))
	n.Settle(3)
	images := func() string {
		return n.Kubectl("get", "deployment/runtime", "-o", "jsonpath={.spec.template.spec.containers[*].image}")
	}
	defaults := images()
	testkit.Equal(t, "the defaults", defaults, "adapter:v1 mesh:v1 proxy:v1 example/server:1")

	n.Kubectl("create", "configmap", ConfigMapName, "--from-literal=config.yaml="+
		"{modelMeshImage: {tag: v2}, storageHelperImage: {digest: 'sha256:1'}, restProxy: {enabled: false}}")
	testkit.Eventually(t, "the template changes", func() bool { return images() != defaults })
	testkit.Equal(t, "the images", images(), "adapter@sha256:1 mesh:v2 example/server:1")
}
