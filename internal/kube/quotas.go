package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-release/holdfast/internal/waves"
)

func (o *objects) quotaViews() (views []waves.Quota) {
	for _, quota := range o.quotas {
		view := waves.Quota{
			Namespace: quota.Namespace,
			Name:      quota.Name,
			Hard:      amounts(quota.Spec.Hard),
			Used:      amounts(quota.Status.Used),
		}
		// The status lags behind the pods, and would make the room that a wave has just freed look taken.
		if o.complete || len(view.Used) == 0 {
			for name, amount := range o.usedByPods(quota) {
				if _, limited := view.Hard[name]; limited {
					view.Used[name] = amount
				}
			}
		}
		views = append(views, view)
	}
	return views
}

func (o *objects) usedByPods(quota corev1.ResourceQuota) (used waves.Resources) {
	for _, pod := range o.pods {
		if pod.Namespace == quota.Namespace && !hasFinished(pod) && covers(quota, pod.Spec) {
			used = used.Plus(charge(pod.Spec))
		}
	}
	return used
}

// covering returns the keys of the quotas that apply to a pod.
func (o *objects) covering(namespace string, spec corev1.PodSpec) (keys []string) {
	for _, quota := range o.quotas {
		if quota.Namespace == namespace && covers(quota, spec) {
			keys = append(keys, quota.Namespace+"/"+quota.Name)
		}
	}
	return keys
}

// covers reports whether a pod is within all of a quota's scopes.
func covers(quota corev1.ResourceQuota, spec corev1.PodSpec) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	if selector := quota.Spec.ScopeSelector; selector != nil {
		scopes = slices.Clone(selector.MatchExpressions)
	}
	for _, name := range quota.Spec.Scopes {
		scope := corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists}
		scopes = append(scopes, scope)
	}
	for _, scope := range scopes {
		if !inScope(scope, spec) {
			return false
		}
	}
	return true
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, spec corev1.PodSpec) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return isBestEffort(spec)
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !isBestEffort(spec)
	case corev1.ResourceQuotaScopePriorityClass:
		return matchesPriorityClass(scope, spec.PriorityClassName)
	}
	return true // Counting a pod against a scope that is not understood can only make the waves smaller.
}

func isBestEffort(spec corev1.PodSpec) bool {
	charged := charge(spec)
	return charged[waves.CPU]+charged[waves.Memory] == 0
}

func matchesPriorityClass(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return slices.Contains(scope.Values, class)
	case corev1.ScopeSelectorOpNotIn:
		return !slices.Contains(scope.Values, class)
	case corev1.ScopeSelectorOpExists:
		return class != ""
	}
	return class == ""
}
