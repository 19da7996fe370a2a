package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-release/holdfast/internal/waves"
)

func (o *objects) quotaViews() (views []waves.Quota) {
	for _, quota := range o.quotas {
		view := waves.Quota{Namespace: quota.Namespace, Name: quota.Name, Hard: amounts(quota.Spec.Hard), Used: amounts(quota.Status.Used)}
		// The status trails the pods, and would make the room that a wave has just freed look taken.
		if o.complete || len(view.Used) == 0 {
			var charged waves.Resources
			for _, pod := range o.pods {
				if pod.Namespace == quota.Namespace && !hasFinished(pod) && covers(quota, pod.Spec) {
					charged = charged.Plus(charge(pod.Spec))
				}
			}
			for name := range view.Hard {
				if amount, ofPods := charged[name]; ofPods {
					view.Used[name] = amount
				}
			}
		}
		views = append(views, view)
	}
	return views
}

func (o *objects) covering(namespace string, spec corev1.PodSpec) (keys []string) {
	for _, quota := range o.quotas {
		if quota.Namespace == namespace && covers(quota, spec) {
			keys = append(keys, quota.Namespace+"/"+quota.Name)
		}
	}
	return keys
}

// covers reports whether a pod is within a quota's scopes. In doubt, it is.
func covers(quota corev1.ResourceQuota, spec corev1.PodSpec) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	if selector := quota.Spec.ScopeSelector; selector != nil {
		scopes = slices.Clone(selector.MatchExpressions)
	}
	for _, scope := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, spec) })
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, spec corev1.PodSpec) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		charged := charge(spec)
		return (charged[waves.CPU]+charged[waves.Memory] == 0) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		switch scope.Operator {
		case corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn:
			return slices.Contains(scope.Values, spec.PriorityClassName) == (scope.Operator == corev1.ScopeSelectorOpIn)
		default:
			return (spec.PriorityClassName != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
		}
	}
	return true
}
