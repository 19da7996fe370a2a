package github

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/fakehub"
)

func TestGrantsOfAClassicToken(t *testing.T) {
	const (
		public   = `{"permissions": {"push": true}}`
		private  = `{"private": true, "permissions": {"push": true}}`
		readOnly = `{"permissions": {"push": false}}`
	)
	for _, c := range []struct {
		scopes, repo string
		writes       []string
	}{
		{"repo, workflow", private, []string{"contents", "pull_requests", "actions", "statuses", "workflows"}},
		{"repo", private, []string{"contents", "pull_requests", "actions", "statuses"}},
		{"public_repo", public, []string{"contents", "pull_requests", "actions", "statuses"}},
		{"public_repo", private, nil},
		{"repo:status,workflow", private, []string{"statuses"}},
		{"repo, workflow", readOnly, nil},
		{"", public, nil},
	} {
		_, repo := scripted(t, reply{200, map[string]string{"X-OAuth-Scopes": c.scopes}, c.repo})
		got, err := repo.Grants(t.Context())
		testkit.NoError(t, err)
		want := forge.Grants{
			"contents": "read", "pull_requests": "read", "actions": "read", "statuses": "read", "workflows": "read",
		}
		for _, name := range c.writes {
			want[name] = "write"
		}
		testkit.Equal(t, c.scopes+" on "+c.repo, got, want)
	}
}

func TestGrantsOfAFineGrainedTokenAreUnknown(t *testing.T) {
	grants, err := newFixture(t).repo.Grants(t.Context())
	testkit.NoError(t, err)
	testkit.Equal(t, "the grants", grants, nil)
}

func TestGrantsOfAnApp(t *testing.T) {
	hub := fakehub.New(t)
	hub.Change(func(s *fakehub.Settings) { s.Denied = []string{"statuses=write", "workflows=read"} })
	grants, err := connect(t, hub.URL, fakehub.AppID, fakehub.AppKey()).Grants(t.Context())
	testkit.NoError(t, err)
	testkit.Equal(t, "the grants", grants, forge.Grants{
		"contents": "write", "pull_requests": "write", "actions": "write", "statuses": "read", "workflows": "",
	})
}

func TestGrantsCheckTheCredentials(t *testing.T) {
	_, err := connect(t, fakehub.New(t).URL, 0, "expired").Grants(t.Context())
	wantError(t, err, fault.Failed,
		"reading org/app: GitHub refused the credentials: check the token, or the App's id and key")
}
