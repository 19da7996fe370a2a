package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// promise is something that a release relies on: that a name leads to a value.
type promise struct {
	kind, name, value string
	release           string
}

// promisesOf lists, for each component, what the standing releases rely on, once each.
func promisesOf(history plan.History) (order []string, promises map[string][]promise) {
	promises, seen := map[string][]promise{}, map[promise]bool{}
	for _, past := range history.Below(version.Version{}) {
		for _, entry := range past.Shipped {
			made := []promise{{kind: "digest", name: entry.Image + "@" + entry.Digest, value: entry.Digest}, {kind: "git-tag", name: entry.Tag, value: entry.TaggedCommit()}}
			for _, tag := range append([]string{entry.Tag, entry.WrittenTag()}, entry.Aliases...) {
				made = append(made, promise{kind: "image-tag", name: entry.Image + ":" + tag, value: entry.Digest})
			}
			if promises[entry.Name] == nil {
				order = append(order, entry.Name)
			}
			for _, p := range made {
				if p.release = entry.Name; !seen[p] {
					seen[p], p.release = true, past.Version.String()
					promises[entry.Name] = append(promises[entry.Name], p)
				}
			}
		}
	}
	return order, promises
}

// Verify checks that every tag and digest of the standing releases is as it was published, and stores the result.
func (w *Watcher) Verify(ctx context.Context, project *config.Project) (store.Verification, error) {
	unlock, err := w.Store.Lock(ctx, "verify "+project.Name)
	if err != nil {
		return store.Verification{}, err
	}
	defer unlock()
	history, historyErr := w.Store.History(ctx, project.Name)
	last, err := w.Store.Verification(ctx, project.Name)
	if err := errors.Join(historyErr, err); err != nil {
		return store.Verification{}, err
	}
	v := store.Verification{Project: project.Name, CheckedAt: new(store.Now()), Damage: []store.Damage{}, Errors: []string{}}
	order, promises := promisesOf(history)
	for _, name := range order {
		found, err := w.lookUp(ctx, project, name, promises[name])
		damage := damageAmong(name, promises[name], found)
		if v.Checked += len(found); err != nil {
			// What could not be looked at stays as it was last seen.
			v.Errors = append(v.Errors, name+": "+err.Error())
			damage = append(damage, slices.DeleteFunc(slices.Clone(last.Damage), func(d store.Damage) bool { return d.Component != name || slices.Contains(damage, d) })...)
		}
		v.Damage = append(v.Damage, damage...)
	}
	return v, w.Store.Transaction(ctx, func(tx *store.Store) error {
		fresh := slices.DeleteFunc(slices.Clone(v.Damage), func(d store.Damage) bool {
			return slices.ContainsFunc(last.Damage, func(known store.Damage) bool { return known.Message == d.Message })
		})
		if err := tx.SaveVerification(ctx, v); err != nil || len(fresh) == 0 {
			return err
		}
		detail := fresh[0].Message
		if len(fresh) > 1 {
			detail += fmt.Sprintf(", and %d more", len(fresh)-1)
		}
		return tx.Audit(ctx, store.AuditRecord{Actor: access.System.Name, Action: "release.damaged", Project: project.Name, Subject: fresh[0].Release, Detail: detail})
	})
}

// lookUp returns what each promise's name leads to now, or "". It leaves out those that it could not ask about.
func (w *Watcher) lookUp(ctx context.Context, project *config.Project, name string, promises []promise) (found map[promise]string, err error) {
	found = map[promise]string{}
	for i := 0; i < len(promises) && err == nil; i++ {
		if p := promises[i]; p.kind != "git-tag" {
			if found[p], err = w.Registry.Digest(ctx, imageref.Split(p.name)); err != nil {
				delete(found, p)
			}
		}
	}
	if component, removed := project.Component(name); removed == nil {
		err = errors.Join(err, w.Mirrors.With(ctx, component.Source, func(repo *gitrepo.Repo) error {
			for _, p := range promises {
				if p.kind == "git-tag" {
					commit, _, err := repo.Tag(p.name)
					if err != nil {
						return err
					}
					found[p] = commit.ID
				}
			}
			return nil
		}))
	}
	return found, err
}

var kindNames = map[string]string{"digest": "the image", "image-tag": "the image tag", "git-tag": "the git tag"}

func damageAmong(component string, promises []promise, found map[promise]string) (damage []store.Damage) {
	for _, p := range promises {
		d := store.Damage{Kind: p.kind + "-gone", Component: component, Release: p.release, Message: fmt.Sprintf("%s: %s %s has gone", component, kindNames[p.kind], p.name)}
		now, asked := found[p]
		if now != "" {
			d.Kind, d.Message = p.kind+"-moved", fmt.Sprintf("%s: %s %s has moved from %s to %s", component, kindNames[p.kind], p.name, p.value, now)
		}
		if asked && now != p.value {
			damage = append(damage, d)
		}
	}
	return damage
}
