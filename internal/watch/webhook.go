package watch

import (
	"context"
	"slices"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/repourl"
	"github.com/holdfast-release/holdfast/internal/store"
)

// The outcomes of a delivery.
const (
	Queued        = "queued"
	NotConfigured = "ignored: the repository is not configured"
	NotRelevant   = "ignored: the event is of no use to Holdfast"
)

var scanEvents = []string{"push", "create", "delete", "ping", "repository"}

// Receive stores a webhook together with the scans that it calls for. The urls are all the names that it gives its repository.
func (w *Watcher) Receive(ctx context.Context, projects []*config.Project, delivery *store.Delivery, urls []string) error {
	var keys []string
	for _, url := range urls {
		if location, err := repourl.Parse(url, "/"); err == nil && url != "" {
			keys = append(keys, location.Key())
		}
	}
	return w.receive(ctx, projects, delivery, keys)
}

func (w *Watcher) receive(ctx context.Context, projects []*config.Project, delivery *store.Delivery, keys []string) error {
	delivery.Outcome = NotConfigured
	if len(keys) > 0 {
		delivery.Repo = keys[0]
	}
	var scans []jobs.Job
	err := w.Store.Transaction(ctx, func(tx *store.Store) error {
		for _, project := range projects {
			for key := range project.ByRepo() {
				if slices.Contains(keys, key) {
					delivery.Repo, scans = key, append(scans, jobs.Job{Task: jobs.Scan, Project: project.Name, Subject: key})
					if err := w.queue(ctx, tx, project, delivery); err != nil {
						return err
					}
				}
			}
		}
		return tx.SaveDelivery(ctx, delivery)
	})
	for _, scan := range scans {
		w.Queue.Hurry(scan)
	}
	return err
}

func (w *Watcher) queue(ctx context.Context, tx *store.Store, project *config.Project, delivery *store.Delivery) error {
	switch delivery.Outcome = Queued; {
	case slices.Contains(scanEvents, delivery.Event):
		return w.Request(ctx, tx, project, delivery.Repo)
	case delivery.Event == "pull_request" && delivery.PullRequest > 0:
		return w.Queue.Add(ctx, tx, jobs.Job{Task: jobs.Review, Project: project.Name, Subject: pullSubject(delivery.Repo, delivery.PullRequest)})
	}
	delivery.Outcome = NotRelevant
	return nil
}

// Redeliver acts again on a stored delivery.
func (w *Watcher) Redeliver(ctx context.Context, projects []*config.Project, id int64) (store.Delivery, error) {
	delivery, err := w.Store.Delivery(ctx, id)
	if err == nil {
		delivery.ID = 0 // Its guid finds the row.
		err = w.receive(ctx, projects, &delivery, []string{delivery.Repo})
	}
	return delivery, err
}
