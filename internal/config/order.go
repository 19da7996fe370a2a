package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/kuberef"
)

// Gate is something that must be in the cluster before a component is rolled out.
// It has one of CRD, Deployment and Object.
type Gate struct {
	CRD string `yaml:"crd"`
	// Deployment is a name, or namespace/name.
	Deployment string          `yaml:"deployment"`
	Object     *kuberef.Object `yaml:"object"`
	// ReadAtStart is set if the component looks for it only when it starts.
	ReadAtStart bool `yaml:"readAtStart"`
}

// Awaits returns the object, and the condition that it must have or "".
func (g Gate) Awaits() (object kuberef.Object, condition string) {
	switch {
	case g.Object != nil:
		return *g.Object, ""
	case g.CRD != "":
		object = kuberef.Object{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: g.CRD}
		return object, "Established"
	}
	object = kuberef.Object{APIVersion: "apps/v1", Kind: "Deployment", Name: g.Deployment}
	if namespace, name, found := strings.Cut(g.Deployment, "/"); found {
		object.Namespace, object.Name = namespace, name
	}
	return object, "Available"
}

func (g Gate) String() string {
	object, condition := g.Awaits()
	name := object.Kind + " " + strings.TrimPrefix(object.Namespace+"/"+object.Name, "/")
	if condition == "" {
		return "the " + name + " exists"
	}
	return "the " + name + " is " + condition
}

func (c *checker) order(at string, p *Project) {
	needs := map[string][]string{}
	for i, component := range p.Components {
		place := join(at, "components", i)
		needs[component.Name] = component.Needs
		for j, name := range component.Needs {
			c.known(join(place, "needs", j), p, name)
		}
		for j, gate := range component.Gates {
			c.gate(join(place, "gates", j), gate)
		}
	}
	depths, cycle := compat.Depths(needs)
	p.Depths = depths
	if cycle != nil {
		first := slices.Index(p.ComponentNames(), cycle[0])
		c.problemf(join(at, "components", first, "needs"),
			"these components need each other, so none could go first: %s", strings.Join(cycle, " needs "))
	}
}

func (c *checker) gate(at string, g Gate) {
	given := 0
	for _, isGiven := range []bool{g.CRD != "", g.Deployment != "", g.Object != nil} {
		if isGiven {
			given++
		}
	}
	if given != 1 {
		c.problemf(at, "a gate has exactly one of crd, deployment and object")
		return
	}
	object, _ := g.Awaits()
	c.kind(at, object.APIVersion, object.Kind)
	if object.Name == "" || strings.ContainsAny(object.Name, "/% ") {
		c.problemf(at, "%q cannot name a %s", object.Name, object.Kind)
	}
	if object.Namespace != "" {
		c.objectName(at, "namespace", object.Namespace)
	}
}

var apiVersionPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*/)?v[a-z0-9]+$`)

func (c *checker) kind(at, apiVersion, kind string) {
	if !apiVersionPattern.MatchString(apiVersion) || kind == "" {
		c.problemf(join(at, "apiVersion"),
			"give the object's apiVersion and kind, such as serving.kserve.io/v1beta1 and InferenceService")
	}
}
