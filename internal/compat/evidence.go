package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-release/holdfast/internal/matrix"
)

// Digests is a digest for each of some components.
type Digests map[string]string

// DigestsOf returns the digests that a release ships.
func DigestsOf(m matrix.Matrix) Digests {
	digests := Digests{}
	for _, c := range m.Components {
		digests[c.Name] = c.Digest
	}
	return digests
}

// Result is one run of a test on a set of images.
type Result struct {
	ID       int64     `json:"id"`
	Name     string    `json:"name"`
	Passed   bool      `json:"passed"`
	Digests  Digests   `json:"digests"`
	URL      string    `json:"url,omitempty"`
	Reporter string    `json:"reporter"`
	At       time.Time `json:"at"`
}

// Results are test results, newest first. To be judged, they must be only the latest of each test on each set of images.
type Results []Result

// For returns the results that hold for a set of images: those that tested nothing else.
func (rs Results) For(digests Digests) Results {
	return slices.DeleteFunc(slices.Clone(rs), func(r Result) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(r.Digests)), func(name string) bool { return digests[name] != r.Digests[name] })
	})
}

// The steps that a test can be required before.
const (
	BeforeFinal   = "final"
	BeforeRollout = "rollout"
)

// Requirement is a test that must have passed.
type Requirement struct {
	Name   string `yaml:"name"`
	Before string `yaml:"before"`
	// Components must all have been in the test. The default is every one.
	Components []string `yaml:"components"`
}

// Check returns the required tests that have not passed for a set of images, and warns of others that failed.
// A digest is "" for an image that is still to be built.
func (rs Results) Check(required []Requirement, before string, digests Digests) (findings Findings) {
	holding := rs.For(digests)
	var judged []int64
	for _, need := range required {
		if need.Before != before {
			continue
		}
		components := slices.Sorted(maps.Keys(digests))
		if len(need.Components) > 0 {
			components = slices.DeleteFunc(components, func(name string) bool { return !slices.Contains(need.Components, name) })
		}
		at := slices.IndexFunc(holding, func(r Result) bool {
			return r.Name == need.Name && !slices.ContainsFunc(components, func(name string) bool { return r.Digests[name] == "" })
		})
		f := Finding{Rule: "required-test", Severity: Error, Objects: components, Remedy: fmt.Sprintf("Run it on these images, and report it with \"holdfast evidence add %s\".", need.Name)}
		switch unbuilt := slices.IndexFunc(components, func(name string) bool { return digests[name] == "" }); {
		case unbuilt >= 0:
			f.Message = fmt.Sprintf("The test %s is required, and the image of %s is not built yet.", need.Name, components[unbuilt])
			f.Remedy = "Release a candidate, and test that."
		case at < 0:
			f.Message = fmt.Sprintf("The test %s is required, and has no result for these images.", need.Name)
		case holding[at].Passed:
			continue
		default:
			f.Message, judged = holding[at].failure(), append(judged, holding[at].ID)
		}
		findings = append(findings, f)
	}
	for _, r := range holding {
		if !r.Passed && !slices.Contains(judged, r.ID) {
			findings = append(findings, Finding{Rule: "failed-test", Severity: Warning, Message: r.failure(), Objects: slices.Sorted(maps.Keys(r.Digests)), Remedy: "A later run that passes takes its place."})
		}
	}
	return findings
}

func (r Result) failure() string {
	return strings.TrimSpace(fmt.Sprintf("The test %s failed on these images. %s", r.Name, r.URL))
}
