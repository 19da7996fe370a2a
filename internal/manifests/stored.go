package manifests

import (
	"encoding/base64"
	"encoding/json"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var builtIn = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		admissionv1.AddToScheme, appsv1.AddToScheme, autoscalingv2.AddToScheme, batchv1.AddToScheme,
		corev1.AddToScheme, networkingv1.AddToScheme, policyv1.AddToScheme, rbacv1.AddToScheme,
		schedulingv1.AddToScheme,
	)
	_ = groups.AddToScheme(scheme) // Only a type that is registered twice can fail.
	return scheme
})

func (r Ref) kind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// isBuiltIn reports whether the kind is Kubernetes' own, so that the names of its fields have known meanings.
func (r Ref) isBuiltIn() bool { return r.Kind == crdKind || builtIn().Recognizes(r.kind()) }

// asStored spells a manifest as the API server returns it: 0.5 CPUs are "500m", and "hostNetwork: false" is gone.
// One that does not fit its type, as with a variable in place of a number, stays as it is.
func asStored(ref Ref, doc document) document {
	typed, err := builtIn().New(ref.kind())
	if err != nil {
		return doc
	}
	if _, isSecret := typed.(*corev1.Secret); isSecret {
		encodeStringData(doc)
	}
	for _, hook := range doc.items("webhooks") {
		delete(hook.mapping("clientConfig"), "caBundle") // It may be a placeholder that is not base64.
	}
	var stored map[string]any
	if convert(doc, typed) != nil || convert(typed, &stored) != nil {
		return doc
	}
	dropUnwritten(stored, map[string]any(doc))
	return stored
}

func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

func encodeStringData(secret document) {
	data := map[string]any(secret.mapping("data"))
	if data == nil {
		data = map[string]any{}
	}
	for key := range secret.mapping("stringData") {
		data[key] = base64.StdEncoding.EncodeToString([]byte(secret.text("stringData", key)))
	}
	secret["data"] = data
	delete(secret, "stringData")
}

// dropUnwritten removes the zero values that a Go type has added, as the API server puts defaults in their place.
func dropUnwritten(stored, written any) {
	switch stored := stored.(type) {
	case map[string]any:
		mapping, _ := written.(map[string]any)
		for key, value := range stored {
			if mapping[key] == nil {
				delete(stored, key)
			}
			dropUnwritten(value, mapping[key])
		}
	case []any:
		list, _ := written.([]any)
		for i := range min(len(stored), len(list)) {
			dropUnwritten(stored[i], list[i])
		}
	}
}
