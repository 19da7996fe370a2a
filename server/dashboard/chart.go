package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// chart shows one resource's peak, all at once and in waves, against the quota. Lengths are percentages.
type chart struct {
	Resource string
	Bars     []bar
	// Quota is "" if there is none.
	Quota, QuotaAt string
}

type bar struct {
	Label, Peak    string
	Running, Extra string
	Exceeds        bool
}

var resourceNames = map[string]string{waves.Pods: "Pods", waves.CPU: "CPU", waves.Memory: "Memory", "nvidia.com/gpu": "GPUs"}

func charts(impact waves.Impact) (all []chart) {
	for _, name := range impact.AllAtOnce.Names() {
		if impact.AllAtOnce[name] > 0 {
			all = append(all, chartOf(impact, name))
		}
	}
	return all
}

func chartOf(impact waves.Impact, name string) chart {
	c := chart{Resource: name}
	if known, ok := resourceNames[name]; ok {
		c.Resource = known
	}
	used, atOnce, inWaves := impact.Running[name], impact.AllAtOnce[name], impact.InWaves[name]
	limit := int64(-1)
	// With several quotas, the one with the least room left is drawn, in its own figures.
	limiting := slices.DeleteFunc(slices.Clone(impact.Quotas), func(q waves.QuotaUse) bool {
		_, limits := q.Hard[name]
		return !limits || q.AllAtOnce[name] == 0
	})
	for i, q := range limiting {
		if i == 0 || q.Hard[name]-q.Used[name]-q.AllAtOnce[name] < limit-used-atOnce {
			used, atOnce, inWaves, limit = q.Used[name], q.AllAtOnce[name], q.InWaves[name], q.Hard[name]
			c.Quota = fmt.Sprintf("%s (%s/%s)", amount(name, limit), q.Namespace, q.Name)
		}
	}
	length := func(value int64) string {
		return fmt.Sprintf("%.1f%%", 99*float64(value)/float64(max(used+atOnce, used+inWaves, limit, 1)))
	}
	c.QuotaAt = length(limit)
	for _, peak := range []struct {
		label string
		extra int64
	}{{"Now", 0}, {"All at once", atOnce}, {"In waves", inWaves}} {
		c.Bars = append(c.Bars, bar{
			Label: peak.label, Peak: amount(name, used+peak.extra), Running: length(used), Extra: length(peak.extra), Exceeds: limit >= 0 && used+peak.extra > limit,
		})
	}
	return c
}

// amount keeps memory in one unit, so that the bars' figures can be compared.
func amount(name string, value int64) string {
	if name == waves.Memory {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(value)/(1<<30)), ".0") + " GiB"
	}
	return waves.Format(name, value)
}
