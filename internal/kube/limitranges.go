package kube

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdfast-release/holdfast/internal/waves"
)

var limitRanges = corev1.SchemeGroupVersion.WithResource("limitranges")

// seesLimitRanges reports whether a namespace's LimitRanges are known. A listing that has none may have left them out.
func (o *objects) seesLimitRanges(namespace string) bool {
	if !o.complete {
		return len(o.limitRanges) > 0
	}
	return !slices.Contains(o.unseen, describeList(limitRanges, namespace))
}

func applyDefaults(spec *corev1.PodSpec, limits corev1.LimitRange) {
	// Within one LimitRange, the last item's default wins.
	for _, item := range slices.Backward(limits.Spec.Limits) {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		for _, container := range containersOf(spec) {
			container.Resources.Limits = withDefaults(container.Resources.Limits, item.Default)
			container.Resources.Requests = withDefaults(container.Resources.Requests, item.DefaultRequest)
		}
	}
}

// refusal returns the first rule of a namespace's LimitRanges and quotas that an admitted pod breaks.
func (o *objects) refusal(namespace string, spec corev1.PodSpec) waves.Refusal {
	for _, limits := range o.limitRanges[namespace] {
		if broken := breach(limits, spec); broken != "" {
			return waves.Refusal{Reason: fmt.Sprintf("under the LimitRange %s/%s, %s", namespace, limits.Name, broken)}
		}
	}
	for _, quota := range o.quotas {
		if quota.Namespace != namespace || !covers(quota, spec) {
			continue
		}
		if lacking := unspecified(quota, spec); lacking != "" {
			return waves.Refusal{
				Reason:   fmt.Sprintf("the quota %s/%s counts %s", namespace, quota.Name, lacking),
				Doubtful: !o.seesLimitRanges(namespace),
			}
		}
	}
	return waves.Refusal{}
}

// breach returns how a pod breaks a LimitRange, or "".
func breach(limits corev1.LimitRange, spec corev1.PodSpec) string {
	for _, item := range limits.Spec.Limits {
		switch item.Type {
		case corev1.LimitTypePod:
			if broken := outOfRange(item, charge(spec)); broken != "" {
				return "the pod " + broken
			}
		case corev1.LimitTypeContainer:
			for _, container := range containersOf(&spec) {
				if broken := outOfRange(item, chargeOf(container.Resources)); broken != "" {
					return fmt.Sprintf("the container %s %s", container.Name, broken)
				}
			}
		}
	}
	return ""
}

// outOfRange returns how the resources of a container or a pod break one item of a LimitRange, or "".
func outOfRange(item corev1.LimitRangeItem, charged waves.Resources) string {
	named := withDefaults(withDefaults(item.Min, item.Max), withDefaults(item.Default, item.MaxLimitRequestRatio))
	for _, key := range slices.Sorted(maps.Keys(named)) {
		name := string(key)
		request, hasRequest := charged[name]
		limit, hasLimit := charged[limitPrefix+name]
		least, hasMin := item.Min[key]
		most, hasMax := item.Max[key]
		ratio, hasRatio := item.MaxLimitRequestRatio[key]
		_, hasDefault := item.Default[key]
		switch {
		case hasMin && (!hasRequest || request < waves.Amount(name, least)):
			return fmt.Sprintf("must request at least %s %s", name, &least)
		case hasMax && (!hasLimit || max(request, limit) > waves.Amount(name, most)):
			return fmt.Sprintf("must have a limit of at most %s %s", name, &most)
		case hasDefault && request > limit:
			return fmt.Sprintf("requests more %s than its default limit of %s", name, waves.Format(name, limit))
		case hasRatio && !withinRatio(request, limit, ratio):
			return fmt.Sprintf("must have a %s limit of at most %s times its request", name, &ratio)
		}
	}
	return ""
}

func withinRatio(request, limit int64, most resource.Quantity) bool {
	return request > 0 && limit > 0 && float64(limit)/float64(request)*1000 <= float64(most.MilliValue())
}
