package dashboard

import (
	"cmp"
	"fmt"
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

var resourceNames = map[string]string{
	waves.Pods: "Pods", waves.CPU: "CPU", waves.Memory: "Memory", "nvidia.com/gpu": "GPUs",
}

func charts(impact waves.Impact) (all []chart) {
	for _, name := range impact.AllAtOnce.Names() {
		if impact.AllAtOnce[name] > 0 {
			all = append(all, chartOf(impact, name))
		}
	}
	return all
}

// peak is one resource's figures.
type peak struct {
	used, atOnce, inWaves int64
	// quota is nil if nothing limits it.
	quota *waves.QuotaUse
	limit int64
}

func (p peak) room() int64 { return p.limit - p.used - p.atOnce }

// peakOf takes the figures of the quota with the least room left, or without one those of the whole environment.
func peakOf(impact waves.Impact, name string) peak {
	tightest := peak{used: impact.Running[name], atOnce: impact.AllAtOnce[name], inWaves: impact.InWaves[name]}
	for _, q := range impact.Quotas {
		limit, limits := q.Hard[name]
		if !limits || q.AllAtOnce[name] == 0 {
			continue
		}
		p := peak{used: q.Used[name], atOnce: q.AllAtOnce[name], inWaves: q.InWaves[name], quota: &q, limit: limit}
		if tightest.quota == nil || p.room() < tightest.room() {
			tightest = p
		}
	}
	return tightest
}

func chartOf(impact waves.Impact, name string) chart {
	p := peakOf(impact, name)
	longest := max(p.used+p.atOnce, p.used+p.inWaves, p.limit, 1)
	length := func(value int64) string { return fmt.Sprintf("%.1f%%", 99*float64(value)/float64(longest)) }
	barOf := func(label string, extra int64) bar {
		return bar{
			Label:   label,
			Peak:    amount(name, p.used+extra),
			Running: length(p.used),
			Extra:   length(extra),
			Exceeds: p.quota != nil && p.used+extra > p.limit,
		}
	}
	c := chart{
		Resource: cmp.Or(resourceNames[name], name),
		Bars:     []bar{barOf("Now", 0), barOf("All at once", p.atOnce), barOf("In waves", p.inWaves)},
	}
	if p.quota != nil {
		c.Quota = fmt.Sprintf("%s (%s/%s)", amount(name, p.limit), p.quota.Namespace, p.quota.Name)
		c.QuotaAt = length(p.limit)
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
