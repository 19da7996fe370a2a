package rollout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Question names a mix of versions to check.
type Question struct {
	Version     string     `json:"version,omitempty" example:"v1.2.0" doc:"A release."`
	With        compat.Mix `json:"with,omitempty" doc:"Versions of components, in place of the release's or without one."`
	Environment string     `json:"environment,omitempty" doc:"Also checks the upgrade of this environment to the release."`
}

// Report is the answer to a Question.
type Report struct {
	OK       bool            `json:"ok"`
	Findings compat.Findings `json:"findings"`
	Mix      compat.Mix      `json:"mix"`
	Pairs    []compat.Cell   `json:"pairs"`
	// From is the release that the environment runs. Path leads from it to the one asked for, and PathBack returns.
	From     string           `json:"from,omitempty"`
	Path     []string         `json:"path,omitempty"`
	PathBack []string         `json:"pathBack,omitempty"`
	PartWay  []compat.PartWay `json:"partWay,omitempty"`
}

// Check judges a mix of versions and, with an environment, the upgrade to it. It changes nothing.
func (s *Service) Check(ctx context.Context, project *config.Project, q Question) (Report, error) {
	switch {
	case q.Version == "" && len(q.With) == 0:
		return Report{}, fault.Invalid.Errorf("there is nothing to check: name a release, or the versions of some components")
	case q.Environment != "" && len(q.With) > 0:
		return Report{}, fault.Invalid.Errorf("only a whole release can be checked against an environment: leave out the other versions, or the environment")
	case q.Environment == "":
		return s.checkMix(ctx, project, q)
	}
	env, err := project.Environment(q.Environment)
	if err != nil {
		return Report{}, err
	}
	p, err := s.preview(ctx, project, env, q.Version, "")
	if err != nil {
		return Report{}, err
	}
	return s.examine(ctx, p)
}

func (s *Service) checkMix(ctx context.Context, project *config.Project, q Question) (Report, error) {
	c, err := s.catalogue(ctx, project)
	var release matrix.Matrix
	if err == nil && q.Version != "" {
		release, err = c.release(q.Version)
	}
	if err != nil {
		return Report{}, err
	}
	mix := compat.MixOf(release)
	for _, name := range slices.Sorted(maps.Keys(q.With)) {
		_, unknown := project.Component(name)
		if _, malformed := version.Parse(q.With[name]); unknown != nil || malformed != nil {
			return Report{}, cmp.Or(unknown, malformed)
		}
		mix[name] = q.With[name]
	}
	k, err := s.knowledge(ctx, project, c, project.Outside())
	report := judge(k, mix, nil)
	if q.Version != "" {
		report.Findings = append(report.Findings, c.withdrawal(release.Version, compat.Warning)...)
	}
	return report, err
}

// judge applies the rules and the test results to a mix.
func judge(k compat.Knowledge, mix compat.Mix, required []compat.Requirement) Report {
	report, digests := Report{Mix: mix, Pairs: []compat.Cell{}}, compat.Digests{}
	var entries []compat.Entry
	for _, name := range slices.Sorted(maps.Keys(mix)) {
		entry := k.Entry(name, mix[name])
		for _, earlier := range entries {
			report.Pairs = append(report.Pairs, k.Pair(earlier, entry))
		}
		entries, digests[name] = append(entries, entry), entry.Digest
	}
	report.Findings = append(k.Rules.Check(mix, k.Outside), k.Results.Check(required, compat.BeforeRollout, digests)...)
	report.OK = report.Findings.OK()
	return report
}

// examine makes every check that comes before a rollout.
func (s *Service) examine(ctx context.Context, p *preview) (Report, error) {
	k, err := s.knowledge(ctx, p.project, p.catalogue, p.env.Provides)
	if err != nil {
		return Report{}, err
	}
	from, to := p.mix(p.goal.Uses(p.cluster), p.running), compat.MixOf(p.target)
	var report Report
	if p.undoes == nil {
		report = judge(k, to, p.project.RequiredTests)
		report.Findings = slices.Concat(report.Findings, p.withdrawal(p.target.Version, compat.Error), p.leftovers())
	} else {
		// What ran before is no worse for a rule or a test that it lacks, and a rollback is often urgent.
		report = Report{Findings: compat.Findings{}}
	}
	var partWay compat.Findings
	report.PartWay, partWay = k.Rules.CheckPartWay(from, to, p.impact.Moves(), k.Outside)
	report.Findings = slices.Concat(report.Findings, partWay, p.route(&report), p.impact.Findings)
	live, err := p.inspect(ctx, from, to)
	report.Findings = append(append(compat.Findings{}, report.Findings...), live...)
	report.OK = report.Findings.OK()
	return report, err
}

// route fills in the ways there and back, and returns what bars them.
func (p *preview) route(report *Report) compat.Findings {
	from, to, rules := p.running.Version, p.target.Version, p.project.Upgrades
	// A rollout in which nothing has moved is called off, and not rolled back.
	if p.undoes != nil && isActive(p.undoes) && len(p.undoes.Progress.Waves) == 0 {
		return nil
	}
	if report.From = from; from == "" || to == "" {
		if len(rules) == 0 {
			return nil
		}
		return compat.Findings{{
			Rule: "upgrade-path", Severity: compat.Warning, Objects: []string{p.env.Name},
			Message: "One end of this move is no known release, so the way cannot be checked.", Remedy: "Read the past releases in with \"holdfast import\".",
		}}
	}
	report.Path, report.PathBack = rules.Path(from, to, p.standing()), rules.Path(to, from, p.standing())
	findings := rules.Check(from, to, p.standing())
	if len(findings) > 0 || p.undoes != nil {
		return findings
	}
	for _, f := range rules.Check(to, from, p.standing()) {
		f.Rule, f.Severity, f.Message = "rollback-path", compat.Warning, "This could not simply be rolled back: "+f.Message
		findings = append(findings, f)
	}
	return findings
}

// withdrawal reports a release that no longer stands.
func (c catalogue) withdrawal(release string, severity compat.Severity) compat.Findings {
	if slices.Contains(c.standing(), release) {
		return nil
	}
	return compat.Findings{{
		Rule: "withdrawn", Severity: severity, Firm: true, Objects: []string{release},
		Message: fmt.Sprintf("%s has been withdrawn.", release), Remedy: "Roll out another release. Only a rollback may return to this one.",
	}}
}
