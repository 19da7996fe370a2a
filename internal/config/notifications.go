package config

import (
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/store"
)

// The forms of a notification.
const (
	FormatJSON  = "json"
	FormatSlack = "slack"
)

// Notification is an address to which events are posted.
type Notification struct {
	Name string `yaml:"name"`
	// A Slack address is itself a secret, and so comes from URLEnv or URLFile.
	URL        string   `yaml:"url"`
	URLEnv     string   `yaml:"urlEnv"`
	URLFile    string   `yaml:"urlFile"`
	SecretEnv  string   `yaml:"secretEnv"`
	SecretFile string   `yaml:"secretFile"`
	Format     string   `yaml:"format"`
	Events     []string `yaml:"events"`
}

// Address returns where to post.
func (n *Notification) Address() (string, error) {
	if n.URL != "" {
		return n.URL, nil
	}
	return secret(n.URLEnv, n.URLFile)
}

// Secret returns the key that signs each post, or "".
func (n *Notification) Secret() (string, error) { return secret(n.SecretEnv, n.SecretFile) }

// Wants reports whether an event is posted here.
func (n *Notification) Wants(event string) bool {
	return len(n.Events) == 0 || slices.Contains(n.Events, event)
}

func (c *checker) notifications(all []*Notification) {
	taken, events := claims{}, slices.Compact(slices.Sorted(maps.Values(store.Events)))
	for i, n := range all {
		at := join("notifications", i)
		c.name(taken, at, "notification", n.Name)
		c.secret(at, "url", n.URLEnv, &n.URLFile)
		c.secret(at, "secret", n.SecretEnv, &n.SecretFile)
		c.oneOf(join(at, "format"), &n.Format, FormatJSON, FormatSlack)
		if (n.URL == "") == (n.URLEnv+n.URLFile == "") {
			c.problemf(at, "a notification needs exactly one of url, urlEnv and urlFile")
		} else if n.URL != "" {
			c.url(join(at, "url"), n.URL)
		}
		if n.Format == FormatJSON && n.SecretEnv+n.SecretFile == "" {
			c.problemf(at, "a JSON notification is signed: add secretEnv or secretFile")
		}
		for j := range n.Events {
			c.oneOf(join(join(at, "events"), j), &n.Events[j], events...)
		}
	}
}
