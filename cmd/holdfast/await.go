package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
)

const (
	lookInterval = 500 * time.Millisecond
	// serverPatience rides out a restart of the server.
	serverPatience = 2 * time.Minute
)

// follow calls look until it says that the work has ended. Alone, the command also does the work, through work.
func (a *app) follow(ctx context.Context, work func(context.Context) error, look func() (ended bool, err error)) error {
	worked := make(chan error, 1)
	if a.local != nil {
		ctx, cancel := context.WithCancel(ctx)
		finished := make(chan struct{})
		defer func() { cancel(); <-finished }()
		go func() { defer close(finished); worked <- work(ctx) }()
	}
	for answered := time.Now(); ; {
		ended, err := look()
		if err == nil {
			answered = time.Now()
		}
		if ended || err != nil && (fault.KindOf(err) != fault.Unavailable || time.Since(answered) > serverPatience) {
			return err
		}
		select {
		case err = <-worked:
		case <-ctx.Done():
		case <-time.After(lookInterval):
		}
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted: nothing is lost, and the same command resumes")
		}
		if err != nil && fault.KindOf(err) != fault.Unavailable {
			return err
		}
	}
}

// teller returns a function that reports each new state of a subject once.
func (a *app) teller() func(subject, state string) {
	told := map[string]string{}
	return func(subject, state string) {
		if state != "" && told[subject] != state {
			a.progress("%s: %s", subject, state)
		}
		told[subject] = state
	}
}

// await waits for a release to end, and prints it.
func (a *app) await(ctx context.Context, api projectAPI, view release.View) error {
	tell := a.teller()
	if view.State == plan.Published {
		a.progress("%s is already published; nothing was written.", view.Version)
		return a.printRelease(view)
	}
	work := func(ctx context.Context) error { return a.local.Releases.Finish(ctx, api.config, view.Version) }
	var latest release.View
	err := a.follow(ctx, work, func() (_ bool, err error) {
		if latest, err = client.Call[release.View](ctx, api.Client, http.MethodGet, api.path("releases", view.Version), nil); err != nil {
			return false, err
		}
		for _, step := range latest.Steps {
			if step.Status != plan.Stopped {
				tell(step.Name(), step.Detail)
			}
		}
		if latest.State == plan.Running {
			tell("Trying again", latest.Error)
		}
		if latest.State == plan.Proposed {
			tell(latest.Version, fmt.Sprintf("waiting for %s of plan %s", count(latest.ApprovalsNeeded-len(latest.Approvals), "more approval"), latest.ID))
		}
		return !latest.State.IsOpen(), nil
	})
	if err != nil {
		return err
	}
	return cmp.Or(a.printRelease(latest), outcome(latest))
}

func outcome(view release.View) error {
	switch {
	case view.State == plan.Cancelled:
		return fault.Refused.Errorf("%s was cancelled", view.Version)
	case view.State == plan.Withdrawn:
		return fault.Refused.Errorf("%s was withdrawn", view.Version)
	case view.State != plan.Failed:
		return nil
	case view.Conflict:
		return fault.Refused.Errorf("%s failed: %s\nMend that and run the release again, or end it with \"holdfast cancel %[1]s\".", view.Version, view.Error)
	}
	return fault.Failed.Errorf("%s failed: %s\nRun the release again to resume it, or end it with \"holdfast cancel %[1]s\".", view.Version, view.Error)
}

func (a *app) printRelease(view release.View) error {
	return a.print(view, func(p *page) {
		p.line("%s %s: %s.\n", view.Project, view.Version, view.State)
		p.components(view.Components)
	})
}
