package manifests

import (
	"maps"
	"strings"
)

// chosenFacts leaves out those that only spell a default.
func (o Object) chosenFacts() facts {
	chosen := maps.Clone(o.facts)
	maps.DeleteFunc(chosen, o.isDefault)
	return chosen
}

// isDefault reports whether the API server is known to give the object a value at a path, if it has none there.
func (o Object) isDefault(path, value string) bool {
	switch {
	case !o.isBuiltIn():
		return false
	case o.Kind == "Service" && strings.HasSuffix(path, ".targetPort"):
		return value == o.facts[strings.TrimSuffix(path, "targetPort")+"port"]
	case o.Kind == "NetworkPolicy" && path == "spec.policyTypes" && o.facts.has("spec.egress"):
		return value == `["Egress","Ingress"]`
	case o.Kind == "NetworkPolicy" && path == "spec.policyTypes":
		return value == `["Ingress"]`
	}
	path = "." + item.ReplaceAllString(path, "")
	for end, filledIn := range defaults {
		if value == filledIn && strings.HasSuffix(path, end) {
			return true
		}
	}
	return false
}

// defaults are what the API server fills in, by the end of their path without its items.
var defaults = facts{
	".ports.protocol":                              `"TCP"`,
	".webhooks.failurePolicy":                      `"Fail"`,
	".webhooks.matchPolicy":                        `"Equivalent"`,
	".webhooks.reinvocationPolicy":                 `"Never"`,
	".webhooks.timeoutSeconds":                     "10",
	".webhooks.namespaceSelector":                  emptyMapping,
	".webhooks.objectSelector":                     emptyMapping,
	".webhooks.rules.scope":                        `"*"`,
	".clientConfig.service.port":                   "443",
	".spec.conversion.strategy":                    `"None"`,
	".spec.type":                                   `"ClusterIP"`,
	".spec.sessionAffinity":                        `"None"`,
	".spec.revisionHistoryLimit":                   "10",
	".spec.progressDeadlineSeconds":                "600",
	".spec.strategy":                               emptyMapping,
	".spec.strategy.type":                          `"RollingUpdate"`,
	".spec.restartPolicy":                          `"Always"`,
	".spec.dnsPolicy":                              `"ClusterFirst"`,
	".spec.terminationGracePeriodSeconds":          "30",
	".spec.securityContext":                        emptyMapping,
	".containers.resources":                        emptyMapping,
	".containers.imagePullPolicy":                  `"IfNotPresent"`,
	".httpGet.scheme":                              `"HTTP"`,
	".fieldRef.apiVersion":                         `"v1"`,
	".defaultMode":                                 "420",
	".roleRef.apiGroup":                            `"` + rbacGroup + `"`,
	"Probe.timeoutSeconds":                         "1",
	"Probe.periodSeconds":                          "10",
	"Probe.successThreshold":                       "1",
	"Probe.failureThreshold":                       "3",
	".terminationMessagePath":                      `"/dev/termination-log"`,
	".terminationMessagePolicy":                    `"File"`,
	".spec.schedulerName":                          `"default-scheduler"`,
	".spec.enableServiceLinks":                     "true",
	".initContainers.resources":                    emptyMapping,
	".initContainers.imagePullPolicy":              `"IfNotPresent"`,
	".httpGet.path":                                `"/"`,
	".resourceFieldRef.divisor":                    `"0"`,
	".expirationSeconds":                           "3600",
	".spec.volumeMode":                             `"Filesystem"`,
	".strategy.rollingUpdate.maxSurge":             `"25%"`,
	".strategy.rollingUpdate.maxUnavailable":       `"25%"`,
	".spec.updateStrategy":                         emptyMapping,
	".spec.updateStrategy.type":                    `"RollingUpdate"`,
	".spec.podManagementPolicy":                    `"OrderedReady"`,
	".updateStrategy.rollingUpdate.maxSurge":       "0",
	".updateStrategy.rollingUpdate.maxUnavailable": "1",
	".updateStrategy.rollingUpdate.partition":      "0",
	".whenDeleted":                                 `"Retain"`,
	".whenScaled":                                  `"Retain"`,
	".spec.internalTrafficPolicy":                  `"Cluster"`,
	".spec.externalTrafficPolicy":                  `"Cluster"`,
	".spec.ipFamilyPolicy":                         `"SingleStack"`,
	".spec.allocateLoadBalancerNodePorts":          "true",
	".spec.backoffLimit":                           "6",
	".spec.parallelism":                            "1",
	".spec.completionMode":                         `"NonIndexed"`,
	".spec.suspend":                                "false",
	".spec.concurrencyPolicy":                      `"Allow"`,
	".spec.successfulJobsHistoryLimit":             "3",
	".spec.failedJobsHistoryLimit":                 "1",
	".spec.minReplicas":                            "1",
	".preemptionPolicy":                            `"PreemptLowerPriority"`,
	".type":                                        `"Opaque"`,
}
