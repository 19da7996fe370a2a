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

// chosenFacts leaves out those that only spell a default.
func (o Object) chosenFacts() facts {
	chosen := maps.Clone(o.facts)
	if o.isBuiltIn() {
		maps.DeleteFunc(chosen, isDefault)
	}
	return chosen
}

// defaults are what the API server fills in, by the end of their path without its items.
var defaults = facts{
	".ports.protocol":                     `"TCP"`,
	".webhooks.failurePolicy":             `"Fail"`,
	".webhooks.matchPolicy":               `"Equivalent"`,
	".webhooks.reinvocationPolicy":        `"Never"`,
	".webhooks.timeoutSeconds":            "10",
	".webhooks.namespaceSelector":         emptyMapping,
	".webhooks.objectSelector":            emptyMapping,
	".webhooks.rules.scope":               `"*"`,
	".clientConfig.service.port":          "443",
	".spec.conversion.strategy":           `"None"`,
	".spec.type":                          `"ClusterIP"`,
	".spec.sessionAffinity":               `"None"`,
	".spec.revisionHistoryLimit":          "10",
	".spec.progressDeadlineSeconds":       "600",
	".spec.strategy":                      emptyMapping,
	".spec.strategy.type":                 `"RollingUpdate"`,
	".spec.restartPolicy":                 `"Always"`,
	".spec.dnsPolicy":                     `"ClusterFirst"`,
	".spec.terminationGracePeriodSeconds": "30",
	".spec.securityContext":               emptyMapping,
	".containers.resources":               emptyMapping,
	".containers.imagePullPolicy":         `"IfNotPresent"`,
	".httpGet.scheme":                     `"HTTP"`,
	".fieldRef.apiVersion":                `"v1"`,
	".defaultMode":                        "420",
	".roleRef.apiGroup":                   `"` + rbacGroup + `"`,
	"Probe.timeoutSeconds":                "1",
	"Probe.periodSeconds":                 "10",
	"Probe.successThreshold":              "1",
	"Probe.failureThreshold":              "3",
}

func isDefault(path, value string) bool {
	path = "." + item.ReplaceAllString(path, "")
	for end, filledIn := range defaults {
		if value == filledIn && strings.HasSuffix(path, end) {
			return true
		}
	}
	return false
}
