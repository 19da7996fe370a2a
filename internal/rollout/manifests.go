package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/manifests"
)

// rollbackPatience is all the time that a rollback gives to manifests, which can only earn it a warning.
const rollbackPatience = 5 * time.Second

// manifestCheck is how a cluster stands with a release's install manifests.
type manifestCheck struct {
	findings compat.Findings
	// awaited is what a rollout would wait for, or nil.
	awaited *manifests.Expectation
}

// checkManifests fills in a preview's manifests, once.
func (s *Service) checkManifests(ctx context.Context, p *preview) error {
	if p.manifests != nil {
		return nil
	}
	p.manifests = &manifestCheck{}
	switch {
	case len(p.project.Manifests) == 0:
		return nil
	case p.undoes != nil:
		p.manifests.findings = s.warnOfManifests(ctx, p)
		return nil
	}
	needs, err := s.readManifests(ctx, p)
	if err != nil {
		return err
	}
	*p.manifests, err = p.judgeManifests(ctx, needs)
	return err
}

// warnOfManifests is the check for a rollback, which neither waits nor fails.
func (s *Service) warnOfManifests(ctx context.Context, p *preview) compat.Findings {
	notCompared := func(why string) compat.Findings {
		message := "The install manifests were not compared: " + why + "."
		return compat.Findings{{Rule: manifests.Rule, Severity: compat.Warning, Message: message}}
	}
	if p.target.Version == "" {
		return notCompared("what ran before is no known release")
	}
	ctx, cancel := context.WithTimeout(ctx, rollbackPatience)
	defer cancel()
	var check manifestCheck
	needs, err := s.readManifests(ctx, p)
	if err == nil {
		check, err = p.judgeManifests(ctx, needs)
	}
	if err != nil {
		return notCompared(err.Error())
	}
	for i := range check.findings {
		if f := &check.findings[i]; f.Severity == compat.Error {
			f.Severity = compat.Warning
			f.Awaited = false
			f.Message += " A rollback does not wait for them."
		}
	}
	return check.findings
}

func (p *preview) judgeManifests(ctx context.Context, needs manifestNeeds) (check manifestCheck, err error) {
	version := p.target.Version
	add := func(severity compat.Severity, objects []string, message, remedy string) {
		if len(objects) > 0 {
			check.findings = append(check.findings, compat.Finding{
				Rule:     manifests.Rule,
				Severity: severity,
				Objects:  objects,
				Message:  message,
				Remedy:   remedy,
			})
		}
	}
	add(compat.Error, needs.problems,
		fmt.Sprintf("The install manifests of %s cannot all be read, so the cluster may lack some.", version),
		"Correct \"manifests\" in the configuration, or apply them yourself and override this.")
	add(compat.Info, needs.removed,
		fmt.Sprintf("%s no longer has these install manifests. Nothing waits for their removal.", version),
		"Delete them once nothing needs them.")
	// Applying the environment's own ConfigMap would do the rollout's work, without its holds.
	if slices.ContainsFunc(needs.Wants, p.isOwnConfigMap) {
		add(compat.Warning, []string{"ConfigMap " + p.env.ConfigMap.String()},
			fmt.Sprintf("The install manifests that %s brings include the ConfigMap whose image references "+
				"a rollout sets, so nothing waits for it.", version),
			"Apply only its other settings, if any have changed. New references would restart the fleet outside the waves.")
	}
	needs.Wants = slices.DeleteFunc(needs.Wants, p.isOwnConfigMap)
	needs.same = slices.DeleteFunc(needs.same, p.isOwnConfigMap)
	if p.client == nil {
		add(compat.Error, needs.Names(),
			fmt.Sprintf("%s brings install manifests, and a listing does not show if the cluster has them.", version),
			"Check against the cluster itself. "+needs.Remedy())
		return check, nil
	}
	lacks, err := p.client.Lacks(ctx, needs.Wants)
	if err != nil {
		return check, inEnvironment(p.env, err)
	}
	if len(needs.Wants) > 0 {
		check.findings = slices.Insert(check.findings, 0, needs.Finding(lacks))
	}
	if len(lacks) > 0 {
		check.awaited = &needs.Expectation
	}
	older, err := p.client.Lacks(ctx, needs.same)
	unconfirmed := older.Explained()
	// Nothing waits for these, so an API that is down for one of them stops nothing.
	if err != nil {
		unconfirmed = []string{err.Error()}
	}
	add(compat.Warning, unconfirmed,
		fmt.Sprintf("%s does not change these install manifests, but the cluster was not seen to have them.", version),
		strings.TrimSuffix(needs.Remedy(), ".")+", or list under \"ignore\" those that you install differently.")
	return check, nil
}

func (p *preview) isOwnConfigMap(w manifests.Want) bool {
	return p.env.ConfigMap != nil && w.IsConfigMap(*p.env.ConfigMap, p.env.Namespaces)
}
