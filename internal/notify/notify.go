// Package notify posts events to other services. Each is sent at least once, and
// a receiver can tell a repeat by its id.
package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/store"
)

// A post that fails is tried again after a tenth of its age, for a day.
const (
	shortestPause = time.Second
	giveUpAfter   = 24 * time.Hour
)

// Event is the body of a JSON notification.
type Event struct {
	ID      int64     `json:"id"`
	Event   string    `json:"event"`
	At      time.Time `json:"at"`
	Project string    `json:"project"`
	// Subject is the release's version, or the rollout's environment and number.
	Subject string `json:"subject"`
	Message string `json:"message"`
	URL     string `json:"url,omitempty"`
}

// Deliver posts the announcements that are due. It returns at once if another process is at it.
func Deliver(ctx context.Context, db *store.Store, c *config.Config) error {
	if due, err := db.DueAnnouncements(ctx); len(due) == 0 {
		return err
	}
	unlock, err := db.TryLock(ctx, "announce")
	if unlock == nil {
		return err
	}
	defer unlock()
	due, err := db.DueAnnouncements(ctx)
	// A target that fails is not asked again in this round, so that it holds up no other.
	failures := map[string]error{}
	for i := 0; i < len(due) && err == nil; i++ {
		a, event, finished := due[i], eventOf(due[i], c.URL), true
		age := time.Since(event.At)
		for _, target := range c.Notifications {
			if age > giveUpAfter || !target.Wants(event.Event) || slices.Contains(a.Sent, target.Name) {
				continue
			}
			if failures[target.Name] == nil {
				failures[target.Name] = post(ctx, target, event)
			}
			if failures[target.Name] == nil {
				a.Sent = append(a.Sent, target.Name)
			} else {
				finished = false
			}
		}
		if finished {
			err = db.DropAnnouncement(ctx, a)
		} else {
			a.DueAt = store.Now().Add(max(age/10, shortestPause))
			err = db.SaveAnnouncement(ctx, a)
		}
	}
	for name, failure := range failures {
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("notifying %s: %w", name, failure))
		}
	}
	return err
}

func eventOf(a store.Announcement, base string) Event {
	r := a.Record
	e := Event{ID: r.ID, Event: store.Events[r.Action], At: r.At, Project: r.Project, Subject: r.Subject}
	page := "releases/" + r.Subject
	switch r.Action {
	case "release.propose":
		e.Message = fmt.Sprintf("waits for approval. %s proposed it.", r.Actor)
	case "github.pull-request":
		e.Message = "waits for its write-back to be merged: " + r.Detail
	case "release.publish":
		e.Message = "is published."
	case "release.fail":
		e.Message = "has failed: " + r.Detail
	case "release.damaged":
		e.Message = "is no longer as it was published: " + r.Detail
	default:
		_, number, _ := strings.Cut(r.Subject, "#")
		e.Message, page = "has halted its rollout: "+r.Detail, "rollouts/"+number
	}
	if e.Message = r.Project + " " + r.Subject + " " + e.Message; base != "" {
		e.URL = base + "/projects/" + r.Project + "/" + page
	}
	return e
}

// slackEscaper keeps text from becoming a link or a mention.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func encode(format string, event Event) ([]byte, error) {
	if format != config.FormatSlack {
		return json.Marshal(event)
	}
	return json.Marshal(struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
	}{Text: slackEscaper.Replace(strings.TrimSpace(fmt.Sprintf("%.3000s %s", event.Message, event.URL)))})
}

var client = &http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post never names the address in an error: it may be a secret.
func post(ctx context.Context, target *config.Notification, event Event) error {
	address, addressErr := target.Address()
	secret, secretErr := target.Secret()
	body, err := encode(target.Format, event)
	if err := errors.Join(addressErr, secretErr, err); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its address is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Holdfast-Event", event.Event)
	request.Header.Set("X-Holdfast-Delivery", strconv.FormatInt(event.ID, 10))
	if secret != "" {
		signature := hmac.New(sha256.New, []byte(secret))
		signature.Write(body)
		request.Header.Set("X-Holdfast-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	}
	response, err := client.Do(request)
	if err != nil {
		return err.(*url.Error).Err //nolint:errorlint // Do promises this type.
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}
