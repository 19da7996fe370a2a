package release

import (
	"context"
	"fmt"
	"net/url"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// Build is an image that a release waits for a CI job to build and report.
type Build struct {
	Version   string       `json:"version"`
	Component string       `json:"component"`
	Repo      string       `json:"repo"`
	Commit    string       `json:"commit"`
	Image     string       `json:"image"`
	Build     inputs.Build `json:"build"`
}

// Builds returns what CI should build now.
func (s *Service) Builds(ctx context.Context, project *config.Project) ([]Build, error) {
	history, err := s.Store.History(ctx, project.Name)
	var builds []Build
	for _, past := range history {
		if past.State != plan.Running {
			continue
		}
		r, err := s.Store.Release(ctx, project.Name, past.Version)
		if err != nil {
			return nil, err
		}
		for _, c := range r.Plan.Components {
			if step := r.Progress.Step(plan.ImageStep, c.Name); c.Via == plan.ViaReport && step != nil && step.Candidate == nil && isSettled(r, c) {
				builds = append(builds, Build{Version: r.Version, Component: c.Name, Repo: c.Repo, Commit: r.Progress.Settled(c).Commit, Image: c.Image, Build: c.Build})
			}
		}
	}
	return builds, err
}

// isSettled is false for a lead whose commit the write-back may still change.
func isSettled(r *store.Release, c plan.Component) bool {
	step := r.Progress.Step(plan.WriteBackStep, "")
	return !c.Lead || step == nil || step.Status == plan.Done
}

// Report is a CI job's word on a build.
type Report struct {
	Commit string `json:"commit" doc:"The commit that was built."`
	Digest string `json:"digest,omitempty" doc:"The image's digest, in the component's own image repository."`
	RunURL string `json:"runUrl,omitempty" maxLength:"500"`
	Failed bool   `json:"failed,omitempty"`
}

// Report takes a build's outcome, once the registry and the plan agree with it.
func (s *Service) Report(ctx context.Context, by access.Actor, project *config.Project, name, component string, report Report) (View, error) {
	if address, err := url.Parse(report.RunURL); report.RunURL != "" && (err != nil || address.Scheme != "https" && address.Scheme != "http" || address.User != nil) {
		return View{}, fault.Invalid.Errorf("runUrl must be an http or https URL without credentials")
	}
	if !report.Failed && !matrix.DigestPattern.MatchString(report.Digest) {
		return View{}, fault.Invalid.Errorf("the digest must be sha256: and 64 hex digits")
	}
	return s.change(ctx, by, project, name, func(r *store.Release) (string, string, error) {
		planned, step := r.Plan.Component(component), r.Progress.Step(plan.ImageStep, component)
		if step == nil || planned.Via != plan.ViaReport || !isSettled(r, *planned) {
			return "", "", fault.Refused.Errorf("%s does not wait for a report on %q", r.Version, component)
		}
		c := r.Progress.Settled(*planned)
		switch {
		case report.Commit != c.Commit:
			return "", "", fault.Refused.Errorf("%s: the plan is for %s, not for %q", c.Name, c.Commit, report.Commit)
		case step.Candidate != nil && step.Candidate.Digest == report.Digest:
			return "", "", nil
		case step.Candidate != nil && (step.MayHaveTagged || step.Status == plan.Done):
			return "", "", fault.Refused.Errorf("%s: its image is already %s", c.Name, step.Candidate.Digest)
		case r.State != plan.Running && r.State != plan.Failed:
			return "", "", fault.Refused.Errorf("%s is %s", r.Version, r.State)
		}
		if step.URL = fault.Redact(report.RunURL); report.Failed {
			step.Status, step.Detail = plan.Stopped, "CI reports that the build failed"
			r.State, r.Progress.Error = plan.Failed, fmt.Sprintf("%s: %s: %s", c.Name, step.Detail, step.URL)
			return "release.fail", r.Progress.Error, nil
		}
		step.Candidate = &plan.Candidate{Reference: c.Image + "@" + report.Digest, Commit: c.Commit, Digest: report.Digest}
		return "build.report", c.Name + " is " + report.Digest, s.checkReported(ctx, project, c, step.Candidate.Ref())
	})
}

func (s *Service) checkReported(ctx context.Context, project *config.Project, c plan.Component, reference imageref.Ref) error {
	digest, err := s.Registry.Digest(ctx, reference)
	if err == nil && digest == "" {
		err = fault.Refused.Errorf("%s: the registry has no %s: push it before you report it", c.Name, reference)
	}
	if err != nil {
		return err
	}
	revision, err := s.Registry.Revision(ctx, reference)
	if err != nil || revision == "" {
		return err
	}
	component, err := project.Component(c.Name)
	if err != nil {
		return err
	}
	return s.Mirrors.With(ctx, component.Source, func(repo *gitrepo.Repo) error {
		// A label that names no commit of this repository was inherited from the base image.
		if labelled, err := repo.Resolve(revision); err == nil && labelled.ID != c.Commit {
			return fault.Refused.Errorf("%s: the image's label says that it was built from %s, not from %s", c.Name, labelled.ID, c.Commit)
		}
		return nil
	})
}
