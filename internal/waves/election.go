package waves

import (
	"regexp"
	"slices"
	"strings"
)

// electionFlag is controller-runtime's flag, under its present and its former name.
// It is also found inside a shell's command.
var electionFlag = regexp.MustCompile(
	`(^|\s)--?(leader-elect|leader-election|enable-leader-election)(=(?i:true|t|1))?(\s|$)`)

// AsksForElection reports whether a workload's flags turn leader election on.
func (w Workload) AsksForElection() bool {
	return slices.ContainsFunc(w.Arguments, electionFlag.MatchString)
}

// HoldsLease reports whether one of its pods is among the holders of Leases.
// A holder is the pod's name, often followed by "_" and a suffix.
func (w Workload) HoldsLease(holders []string) bool {
	return slices.ContainsFunc(holders, func(holder string) bool {
		name, _, _ := strings.Cut(holder, "_")
		return slices.ContainsFunc(w.Pods, func(p Pod) bool { return p.Name == name })
	})
}
