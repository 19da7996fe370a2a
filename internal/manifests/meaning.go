package manifests

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

const (
	crdKind   = "CustomResourceDefinition"
	rbacGroup = rbacv1.GroupName
)

// meaningOf reduces a manifest or a live object to what it means. It takes the document apart.
func meaningOf(ref Ref, doc document) (Object, error) {
	o := Object{Ref: ref, facts: facts{}}
	for label, value := range doc.mapping("metadata", "labels") {
		if isWorkingLabel(label) {
			o.facts["labels["+label+"]"] = encode(value)
		}
	}
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(doc, key)
	}
	switch {
	case ref.Kind == crdKind:
		reduceCRD(doc.mapping("spec"))
	case ref.group() == rbacGroup:
		if err := o.takeRBAC(doc); err != nil {
			return o, err
		}
	case ref.group() == "apps":
		delete(doc.mapping("spec"), "replicas") // Whoever runs it scales it.
	case ref.APIVersion == "v1" && (ref.Kind == "ConfigMap" || ref.Kind == "Secret"):
		digestValues(doc.mapping("data"))
		digestValues(doc.mapping("binaryData"))
	}
	flattener{facts: o.facts, isBuiltIn: ref.isBuiltIn()}.mapping("", doc)
	return o, nil
}

// isWorkingLabel reports whether Kubernetes acts on a label. The others are the installer's to set.
func isWorkingLabel(label string) bool {
	return strings.Contains(label, "aggregate-to") || strings.HasPrefix(label, "pod-security.kubernetes.io/")
}

func digestValues(mapping document) {
	for key, value := range mapping {
		mapping[key] = digest(value)
	}
}

func digest(value any) string {
	sum := sha256.Sum256([]byte(encode(value)))
	return fmt.Sprintf("%x", sum[:12])
}

// means reports whether two objects would be the same in a cluster.
func (o Object) means(other Object) bool {
	return maps.Equal(o.chosenFacts(), other.chosenFacts()) &&
		len(uncovered(o.rules, other.rules)) == 0 &&
		len(uncovered(other.rules, o.rules)) == 0
}
