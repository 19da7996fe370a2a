package testkit

import (
	"slices"
	"testing"
)

// Median returns the middle one of some measurements.
func Median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Ratio reports the ratio of two medians, and fails the benchmark if it is over a limit.
func Ratio(b *testing.B, name string, over, under []float64, limit float64) {
	b.Helper()
	ratio := Median(over) / Median(under)
	b.ReportMetric(ratio, name)
	b.Logf("%s: %.1f / %.1f = %.2f", name, Median(over), Median(under), ratio)
	if ratio > limit {
		b.Errorf("%s is over its limit of %g", name, limit)
	}
}
