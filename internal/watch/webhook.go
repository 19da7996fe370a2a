package watch

import (
	"context"
	"slices"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/store"
)

// The outcomes of a delivery.
const (
	Queued        = "queued"
	NotConfigured = "ignored: the repository is not configured"
	NotRelevant   = "ignored: the event changes no branch or tag"
)

var scanEvents = []string{"push", "create", "delete", "ping", "repository"}

// Receive stores a webhook together with the scans that it calls for. The urls are all the names that it gives its repository.
func (w *Watcher) Receive(ctx context.Context, projects []*config.Project, delivery *store.Delivery, urls []string) error {
	var keys []string
	for _, url := range urls {
		if location, err := gitrepo.ParseLocation(url, "/"); err == nil && url != "" {
			keys = append(keys, location.Key())
		}
	}
	delivery.Outcome = NotConfigured
	if len(keys) > 0 {
		delivery.Repo = keys[0]
	}
	return w.Store.Transaction(ctx, func(tx *store.Store) error {
		for _, project := range projects {
			for key := range project.ByRepo() {
				if !slices.Contains(keys, key) {
					continue
				}
				if delivery.Repo, delivery.Outcome = key, NotRelevant; !slices.Contains(scanEvents, delivery.Event) {
					continue
				}
				delivery.Outcome = Queued
				if err := w.Request(ctx, tx, project, key); err != nil {
					return err
				}
			}
		}
		return tx.SaveDelivery(ctx, delivery)
	})
}
