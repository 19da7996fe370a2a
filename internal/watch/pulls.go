package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/store"
)

func pullSubject(repo string, number int) string { return fmt.Sprintf("%d %s", number, repo) }

// Review gives a pull request a status for each component of its repository: does it change the image, and why?
func (w *Watcher) Review(ctx context.Context, project *config.Project, subject string) error {
	digits, key, _ := strings.Cut(subject, " ")
	number, err := strconv.Atoi(digits)
	components := project.ByRepo()[key]
	if err != nil || len(components) == 0 || components[0].GitHub == nil {
		return err
	}
	unlock, err := w.Store.Lock(ctx, "review "+project.Name+" "+subject)
	if err != nil {
		return err
	}
	defer unlock()
	// The event may be late, so GitHub is asked what the pull request is now.
	hosted, source := components[0].GitHub, components[0].Source
	pull, err := hosted.Pull(ctx, number)
	if err != nil || !pull.Open {
		return err
	}
	source.Also = fmt.Sprintf("refs/pull/%d/head", number)
	verdicts := make([]inputs.Verdict, len(components))
	err = w.Mirrors.With(ctx, source, func(repo *gitrepo.Repo) error {
		head, headErr := repo.Commit(pull.Head)
		if fault.KindOf(headErr) == fault.NotFound {
			return fault.Unavailable.Errorf("GitHub does not serve the head of pull request %d yet", number)
		}
		base, baseErr := repo.Branch(pull.Base)
		if err := errors.Join(headErr, baseErr); err != nil {
			return err
		}
		fork, err := repo.Fork(base, head)
		for i := 0; i < len(components) && err == nil; i++ {
			c := components[i]
			verdicts[i], err = inputs.NewJudge(repo, c.Rules()).Review(inputs.Side{Tree: fork.Tree, Build: c.Build}, inputs.Side{Tree: head.Tree, Build: c.Build})
		}
		return err
	})
	for i := 0; i < len(components) && err == nil; i++ {
		var made bool
		text := statusText(verdicts[i])
		if made, err = hosted.SetStatus(ctx, pull.Head, "holdfast/"+project.Name+"/"+components[i].Name, text); made {
			err = w.Store.Audit(ctx, store.AuditRecord{Actor: access.System.Name, Action: "github.status", Project: project.Name, Subject: pull.URL, Detail: text})
		}
	}
	return err
}

func statusText(v inputs.Verdict) string {
	deciding := slices.IndexFunc(v.Files, func(f inputs.File) bool { return f.Counts })
	switch {
	case deciding >= 0:
		return fmt.Sprintf("Changes the image: %s (%s)", v.Files[deciding].Path, v.Files[deciding].Why)
	case v.Outcome == inputs.Changed:
		return "Changes the image. " + v.Summary
	case slices.ContainsFunc(v.Notices, func(n inputs.Notice) bool { return n.NeedsAcknowledgement }):
		return "Changes no input of the image, but changes the workflow that builds it."
	}
	return "Does not change the image. " + v.Summary
}
