package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"
	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/forge"
)

// maxWebhookBody is GitHub's own limit.
const maxWebhookBody = 25 << 20

// payload is the little that is read of an event: git says the rest.
type payload struct {
	Ref        string `json:"ref"`
	Number     int    `json:"number"`
	Repository struct {
		CloneURL string `json:"clone_url"`
		HTMLURL  string `json:"html_url"`
		SSHURL   string `json:"ssh_url"`
		GitURL   string `json:"git_url"`
		SVNURL   string `json:"svn_url"`
		URL      string `json:"url"`
	} `json:"repository"`
}

func (s *server) webhook(c *gin.Context) {
	if s.WebhookSecret == "" {
		refuse(c, http.StatusForbidden, "webhooks are refused, as HOLDFAST_WEBHOOK_SECRET is not set")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, maxWebhookBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(c, http.StatusRequestEntityTooLarge, "the body is larger than 25 MB, which GitHub never sends")
		return
	}
	if err == nil {
		err = github.ValidateSignature(c.GetHeader(github.SHA256SignatureHeader), body, []byte(s.WebhookSecret))
	}
	if err != nil {
		refuse(c, http.StatusUnauthorized, "the signature in X-Hub-Signature-256 is missing or wrong: "+
			"the webhook's secret must equal HOLDFAST_WEBHOOK_SECRET")
		return
	}
	text := body
	if c.ContentType() == "application/x-www-form-urlencoded" {
		if form, _ := url.ParseQuery(string(body)); form.Has("payload") {
			text = []byte(form.Get("payload"))
		}
	}
	var event payload
	if err := json.Unmarshal(text, &event); err != nil {
		refuse(c, http.StatusBadRequest, "the body is not a GitHub event: "+err.Error())
		return
	}
	delivery := &forge.Delivery{
		GUID:        cmp.Or(github.DeliveryID(c.Request), fmt.Sprintf("%x", sha256.Sum256(body))),
		Event:       github.WebHookType(c.Request),
		Ref:         event.Ref,
		PullRequest: event.Number,
	}
	repo := event.Repository
	urls := []string{repo.CloneURL, repo.HTMLURL, repo.SSHURL, repo.GitURL, repo.SVNURL, repo.URL}
	if err := s.App.Services().Watch.Receive(c.Request.Context(), delivery, urls); err != nil {
		fail(c, err)
		return
	}
	c.JSON(http.StatusAccepted, delivery)
}
