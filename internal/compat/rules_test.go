package compat

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

// The brute force knows a range only as the set of minor versions in it, and shares no code with the checker.
const minors = 5

type span struct {
	text Range
	has  [minors]bool
}

func randomSpan(r *rand.Rand) (s span) {
	a, b := r.IntN(minors), r.IntN(minors)
	forms := []struct {
		text string
		has  func(int) bool
	}{
		{"", func(int) bool { return true }},
		{fmt.Sprintf(">=1.%d.0", a), func(n int) bool { return n >= a }},
		{fmt.Sprintf("<v1.%d.0", a), func(n int) bool { return n < a }},
		{fmt.Sprintf("1.%d.x", a), func(n int) bool { return n == a }},
		{fmt.Sprintf(">=1.%d.0 <1.%d.0", a, b), func(n int) bool { return n >= a && n < b }},
		{fmt.Sprintf("1.%d.x || >1.%d.0", a, b), func(n int) bool { return n == a || n > b }},
	}
	form := forms[r.IntN(len(forms))]
	for n := range s.has {
		s.has[n] = form.has(n)
	}
	s.text = Range(form.text)
	return s
}

var names = []string{"a", "b", "c"}

type plainRule struct {
	subject, other  int
	versions, needs span
	wants, gives    string
}

type world struct {
	plain   []plainRule
	rules   Rules
	outside []string
}

func randomWorld(r *rand.Rand) (w world) {
	capability := func() string { return []string{"", "", "x", "y"}[r.IntN(4)] }
	w.outside = strings.Fields(capability())
	for i := range r.IntN(5) {
		p := plainRule{subject: r.IntN(3), versions: randomSpan(r), needs: randomSpan(r), wants: capability(), gives: capability()}
		p.other = (p.subject + 1 + r.IntN(2)) % 3
		w.plain, w.rules = append(w.plain, p), append(w.rules, Rule{
			Name: fmt.Sprint(i), Component: names[p.subject], Versions: p.versions.text, Requires: map[string]Range{names[p.other]: p.needs.text},
			RequiresCapabilities: strings.Fields(p.wants), Provides: strings.Fields(p.gives),
		})
	}
	return w
}

// broken names a rule once for each of its demands that a mix fails.
func (w world) broken(mix [3]int) (rules []string) {
	provided := append([]string{""}, w.outside...)
	for _, p := range w.plain {
		if p.versions.has[mix[p.subject]] {
			provided = append(provided, p.gives)
		}
	}
	for i, p := range w.plain {
		for _, met := range []bool{p.needs.has[mix[p.other]], slices.Contains(provided, p.wants)} {
			if p.versions.has[mix[p.subject]] && !met {
				rules = append(rules, fmt.Sprint(i))
			}
		}
	}
	return rules
}

func spelt(r *rand.Rand, mix [3]int) Mix {
	spelt := Mix{}
	for i, minor := range mix {
		spelt[names[i]] = fmt.Sprintf([]string{"v1.%d.0", "1.%d.0", "v1.%d.0-rc1"}[r.IntN(3)], minor)
	}
	return spelt
}

func TestTheCheckerAgreesWithBruteForce(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := randomWorld(r)
		for n := range minors * minors * minors {
			plain := [3]int{n % minors, n / minors % minors, n / minors / minors}
			mix := spelt(r, plain)
			var got []string
			for _, f := range w.rules.Check(mix, w.outside) {
				if got = append(got, f.Rule); f.Severity != Error {
					t.Fatalf("seed %d: a whole mix left doubt: %s", seed, f)
				}
			}
			if want := w.broken(plain); !slices.Equal(got, want) {
				t.Fatalf("seed %d: %v under %+v breaks %v, but the checker says %v", seed, mix, w.rules, want, got)
			}
			outcomes[got == nil]++
			// A pair that the grid forbids must be broken whatever the third version is.
			cell := Knowledge{Rules: w.rules, Outside: w.outside}.Pair(Entry{Component: "a", Version: mix["a"]}, Entry{Component: "b", Version: mix["b"]})
			if cell.Status == Forbidden && got == nil {
				t.Fatalf("seed %d: %v works, but its pair is forbidden: %s", seed, mix, cell.Why)
			}
		}
	}
	t.Logf("allowed %d, refused %d", outcomes[true], outcomes[false])
	if min(outcomes[true], outcomes[false]) < 5000 {
		t.Error("the cases are too one-sided to show much")
	}
}

func TestWhatCannotBeJudgedIsAWarning(t *testing.T) {
	rules := Rules{{Component: "a", Requires: map[string]Range{"b": ">=2"}, RequiresCapabilities: []string{"x"}}, {Component: "b", Provides: []string{"x"}}}
	for _, mix := range []Mix{{"a": "v1.0.0"}, {"a": "v1.0.0", "b": "latest"}} {
		findings := rules.Check(mix, nil)
		testkit.Equal(t, fmt.Sprint(mix), fmt.Sprint(len(findings), findings.OK()), "2 true")
	}
}

func TestMixesPartWay(t *testing.T) {
	rules := Rules{{Component: "a", Versions: ">=2", Requires: map[string]Range{"b": ">=2"}}}
	from, to := Mix{"a": "v1.0.0", "b": "v1.0.0"}, Mix{"a": "v2.0.0", "b": "v2.0.0"}
	move := func(first, last int, components ...string) Move {
		return Move{Components: components, First: first, Last: last}
	}
	for name, c := range map[string]struct {
		moves []Move
		want  string
	}{
		"the needed one first": {[]Move{move(0, 1, "b"), move(2, 2, "a")}, ""},
		"in the same pods":     {[]Move{move(0, 3, "a", "b")}, ""},
		"the needed one last":  {[]Move{move(0, 0, "a"), move(1, 1, "b")}, "error"},
		"interleaved":          {[]Move{move(0, 2, "b"), move(1, 1, "a")}, "error"},
		"in one wave":          {[]Move{move(0, 0, "b"), move(0, 0, "a")}, "error"},
		"a controller first":   {[]Move{{Components: []string{"a"}, IsController: true}, move(1, 1, "b")}, "warning"},
	} {
		mixes, findings := rules.CheckPartWay(from, to, c.moves, nil)
		var got string
		for _, f := range findings {
			got += string(f.Severity)
		}
		testkit.Equal(t, name, got, c.want)
		hasClash := slices.ContainsFunc(mixes, func(p PartWay) bool { return maps.Equal(p.Mix, Mix{"a": "v2.0.0", "b": "v1.0.0"}) })
		testkit.Equal(t, name+": the mix is listed", hasClash, c.want != "")
	}
}
