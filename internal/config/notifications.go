package config

import (
	"slices"

	"github.com/holdfast-release/holdfast/internal/event"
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

// SecretURL returns where the address is, if URL is not set.
func (n *Notification) SecretURL() Secret { return Secret{Env: n.URLEnv, File: n.URLFile} }

// SigningKey returns where the key is that signs each post.
func (n *Notification) SigningKey() Secret { return Secret{Env: n.SecretEnv, File: n.SecretFile} }

// Wants reports whether a topic is posted here.
func (n *Notification) Wants(topic event.Topic) bool {
	return len(n.Events) == 0 || slices.Contains(n.Events, string(topic))
}

func (c *checker) notifications(all []*Notification) {
	var topics []string
	for _, topic := range event.Topics() {
		topics = append(topics, string(topic))
	}
	taken := claims{}
	for i, n := range all {
		at := join("notifications", i)
		c.name(taken, at, "notification", n.Name)
		c.secret(at, "url", n.URLEnv, &n.URLFile)
		c.secret(at, "secret", n.SecretEnv, &n.SecretFile)
		c.oneOf(join(at, "format"), &n.Format, FormatJSON, FormatSlack)
		hasURL := n.URL != ""
		if hasURL == n.SecretURL().IsSet() {
			c.problemf(at, "a notification needs exactly one of url, urlEnv and urlFile")
		} else if hasURL {
			c.url(join(at, "url"), n.URL)
		}
		if n.Format == FormatJSON && !n.SigningKey().IsSet() {
			c.problemf(at, "a JSON notification is signed: add secretEnv or secretFile")
		}
		for j := range n.Events {
			c.oneOf(join(at, "events", j), &n.Events[j], topics...)
		}
	}
}
