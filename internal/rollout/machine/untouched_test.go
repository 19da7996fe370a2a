package machine

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

func (s *story) setSidecarTag(tag string) {
	s.writeConfigMap(map[string]string{"config.yaml": "sidecar:\n  name: " + sidecar + "\n  tag: " + tag + "\n"}, nil)
}

// hotfixes are by what the halt says of them.
var hotfixes = map[string]func(*story){
	"the ConfigMap ns/settings (now r.example/sidecar:v1.7)":     func(s *story) { s.setSidecarTag("v1.7") },
	"the ConfigMap ns/settings (no longer r.example/sidecar:v1)": func(s *story) { s.writeConfigMap(nil, nil) },
	"ns/plain (now r.example/app:v1.7)": func(s *story) {
		s.find("plain").setTemplate(template{image: app + ":v1.7"})
	},
	"ns/plain (no longer any of the project's)": func(s *story) { s.replaceWithAnother("plain") },
}

// replaceWithAnother gives a Deployment an image of no component, and lets its old pods go.
func (s *story) replaceWithAnother(name string) {
	s.find(name).setTemplate(template{image: "r.example/another:v1"})
	s.pass(5)
}

func TestAHotfixDuringTheWaitHaltsIt(t *testing.T) {
	for said, hotfix := range hotfixes {
		for _, overrides := range []bool{false, true} {
			s, install := newWaitingStory(t)
			hotfix(s)
			if overrides {
				var err error
				s.Record, _, err = SetAside(s.Record, Override{Findings: []string{"manifests"}})
				testkit.NoError(t, err)
			} else {
				install()
			}
			for range 2 {
				s.writesNothing()
				s.stops(waves.Halted, said, "abort it", "start it again")
				testkit.Equal(t, "the cause", s.Notes.Cause, CauseImagesChanged)
				s.writesNothing()
				s.obey(Resume)
			}
			s.obey(AbortNow)
			s.writesNothing()
			s.stops(waves.Aborted)
			testkit.Equal(t, "anything to roll back", s.CanRollBack(), false)
		}
	}
}

func TestARollbackOfAWaitKeepsAHotfix(t *testing.T) {
	for said, hotfix := range hotfixes {
		s, _ := newWaitingStory(t)
		hotfix(s)
		p := Preview{Target: s.Target, Goal: s.GoalBack(), Cluster: s.look().Cluster}
		p.Impact = waves.Assess(p.Cluster, p.Goal, s.Target.Pacing.Policy, waves.Stage{})
		for _, e := range p.Impact.Workloads {
			testkit.Equal(t, said+": the changes shown for "+e.Key(), len(e.Changes), 0)
		}
		s.Record, _ = BeginRollback(p, s.Record, s.Record)
		decision := Step(s.Record, s.look())
		testkit.Equal(t, said, []any{decision.Record.State(), len(decision.Actions)}, []any{waves.Completed, 0})
		testkit.Equal(t, said+": named", len(decision.Record.Progress.LeftAlone), 0)
	}
}

func TestOtherChangesDuringTheWaitDoNotHaltIt(t *testing.T) {
	s, install := newWaitingStory(t)
	s.setSidecarTag("v1.7")
	s.setSidecarTag("v1\nreplicas: 3")
	s.add("d", sidecar+":v1", 1)
	s.remove(s.find("plain"))
	install()
	s.stops(waves.Completed)
	s.shows("A B C D")
}

func TestGoingBackFromAWaitNamesWhatGotTheRelease(t *testing.T) {
	for want, goBack := range map[waves.State]func(*story){
		waves.Aborted:   func(s *story) { s.obey(AbortNow) },
		waves.Completed: func(s *story) { s.Record, _ = s.beginRollback(s.Record, s.Record) },
	} {
		s, _ := newWaitingStory(t)
		s.setSidecarTag("v2")
		s.find("plain").setTemplate(template{image: app + ":v1.7"})
		s.pass(5)
		goBack(s)
		s.writesNothing()
		s.stops(want, "To go back, roll out v1.")
		const reason = "It has the undone release's sidecar, which Holdfast did not give it."
		testkit.Equal(t, "left alone", s.Progress.LeftAlone, []waves.Shortfall{
			{Workload: "ConfigMap ns/settings", Reason: reason},
			{Workload: "ns/a", Reason: reason}, {Workload: "ns/b", Reason: reason}, {Workload: "ns/c", Reason: reason},
		})
	}
}

func TestARepeatThatWaitsKeepsTheWayBack(t *testing.T) {
	repeat := func(s *story, image string) {
		testkit.Equal(t, "another would repeat it", s.HasBroughtRelease(), true)
		s.Record = BeginAgain(s.preview(oneAtATime, release(image)), s.Record, 1)
		s.lackManifests()
		s.stops(waves.Halted, "timed out")
	}
	abort := func(s *story, _ string) {
		s.obey(AbortNow)
		s.writesNothing()
		s.stops(waves.Aborted)
		testkit.Equal(t, "named by the abort", len(s.Progress.LeftAlone), 0)
	}
	for name, events := range map[string][]func(*story, string){
		"waiting":                {repeat},
		"aborted":                {repeat, abort},
		"aborted, and run again": {repeat, abort, repeat},
	} {
		for _, image := range []string{sidecar, app} {
			s := newStory(t, image)
			s.start(oneAtATime, image)
			s.stops(waves.Completed)
			for _, happen := range events {
				happen(s, image)
			}
			testkit.Equal(t, name, []any{s.CanRollBack(), s.Origin().Repeats}, []any{true, int64(1)})
			s.Record, _ = s.beginRollback(s.Record, s.Record)
			s.stops(waves.Completed)
			s.shows("a b c")
		}
	}
}

func TestAWorkloadThatDropsOutLaterIsNamed(t *testing.T) {
	s := newStory(t, app)
	s.start(Pacing{Policy: oneAtATime.Policy, GateAfterFirstWave: true}, app)
	s.stops(waves.Gated)
	s.replaceWithAnother("a")
	s.obey(Resume)
	s.stops(waves.Completed, "{ns/a It no longer runs any of the project's images. false}")
}

func TestTheChecksAreMadeAgainAfterTheWait(t *testing.T) {
	found := func(severity compat.Severity, objects ...string) compat.Findings {
		findings := compat.Findings{{Rule: "reach", Severity: severity, Objects: objects}}
		findings.Identify()
		return findings
	}
	overridden := found(compat.Error, "x")
	testkit.NoError(t, overridden.Override([]string{"reach"}))
	for name, c := range map[string]struct {
		then, now compat.Findings
		halts     bool
	}{
		"a new warning":         {nil, found(compat.Warning, "x"), false},
		"an overridden error":   {overridden, found(compat.Error, "x"), false},
		"a new error":           {nil, found(compat.Error, "x"), true},
		"a warning turned":      {found(compat.Warning, "x"), found(compat.Error, "x"), true},
		"more than was allowed": {overridden, found(compat.Error, "x", "y"), true},
		"a firm error":          {overridden, compat.Findings{{Rule: "reach", Severity: compat.Error, Firm: true}}, true},
	} {
		s, mend := newWaitingStory(t)
		s.Progress.Findings = append(s.Progress.Findings, c.then...)
		s.amend = func(in *Input) {
			if s.NeedsRecheck(*in) {
				in.Rechecked = c.now
			}
		}
		if c.halts {
			for range 2 {
				s.writesNothing()
				s.stops(waves.Halted, "the checks no longer pass", "[reach]")
				testkit.Equal(t, name, s.Notes.Cause, CauseChecksFailed)
				s.obey(Resume)
			}
			mend()
		}
		s.stops(waves.Completed)
		testkit.Equal(t, name+": the cause at the end", s.Notes.Cause, Cause(""))
	}
}
