package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/holdfast-release/holdfast/internal/notify"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/verification"
)

// inbox receives a product's notifications: signed ones at /json, and Slack's form at a secret address.
type inbox struct {
	*testkit.Front
	t             testing.TB
	mutex         sync.Mutex
	events, texts []string
}

func (p *product) notifies() *inbox {
	in := &inbox{t: p.t}
	in.Front = testkit.NewFront(p.t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		body, _ := io.ReadAll(r.Body)
		var message struct {
			notify.Message
			Text string
		}
		signature := hmac.New(sha256.New, []byte("signing-key"))
		signature.Write(body)
		if json.Unmarshal(body, &message) == nil && r.URL.Path != "/json" {
			in.texts = append(in.texts, message.Text)
		} else if r.Header.Get("X-Holdfast-Signature-256") == fmt.Sprintf("sha256=%x", signature.Sum(nil)) {
			in.events = append(in.events, string(message.Topic)+" "+message.Subject)
		}
	}))
	p.write("signing-key", "signing-key")
	p.write("slack-url", in.URL+"/services/slack-secret")
	p.top += fmt.Sprintf("url: https://holdfast.example\nnotifications:\n  - {name: json, url: %s/json, secretFile: signing-key}\n  - {name: slack, urlFile: slack-url, format: slack}\n", in.URL)
	p.configure()
	return in
}

// gets waits for an event in both forms, and returns all events and texts so far.
func (in *inbox) gets(event string) (events []string, texts string) {
	in.t.Helper()
	testkit.Eventually(in.t, event+" is announced", func() bool {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		events, texts = slices.Clone(in.events), strings.Join(in.texts, "\n")
		return slices.Contains(events, event) && len(in.texts) == len(events)
	})
	return events, texts
}

func TestNotifications(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaTag)
	p.extra[""], p.extra["proxy"] = "approvals: 1", "publish: {timeout: 1ms}"
	in := p.notifies()
	in.Refuse(http.StatusServiceUnavailable, func(r *http.Request) bool { return r.URL.Path != "/json" })
	p.repos["proxy"].Commit("Change", testkit.Files{"app": "2"})
	s := p.serve()
	s.as(p.cli, "ci", "ci").expect(202, "POST /~/releases", `{"version": "v1.1.0"}`)
	s.says("notifying slack: it answered 503")
	in.Intercept(nil)
	manager := s.as(p.cli, "manager", "manager")
	manager.expect(200, "POST /~/releases/v1.1.0/approve", "")
	in.gets("release.failed v1.1.0")
	p.registry.Push("org/proxy:v1.1.0", "2")
	manager.expect(200, "POST /~/releases/v1.1.0/retry", "")
	events, texts := in.gets("release.published v1.1.0")
	testkit.Equal(t, "events", events, []string{"release.waiting v1.1.0", "release.failed v1.1.0", "release.published v1.1.0"})
	contains(t, texts, "waits for approval", "product v1.1.0 is published. https://holdfast.example/projects/product/releases/v1.1.0")
	if strings.Contains(s.stderr.String(), "slack-secret") {
		t.Error("the log has Slack's address")
	}
}

func TestVerify(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	in := p.notifies()
	p.change("proxy", "2")
	p.release("v1.1.0")
	in.gets("release.published v1.1.0")
	contains(t, p.run("verify"), "Checked 9 tags and digests: 0 damaged")

	s := p.serve("--verify-interval", "300ms").as(p.cli, "viewer", "viewer")
	p.registry.Push("org/proxy:v1.1.0", "other")
	p.registry.Delete("org/mesh@" + p.registry.Digest("org/mesh:v1.0.0"))
	p.repos["adapter"].Git("tag", "--force", "v1.0.0", p.repos["adapter"].Commit("More", testkit.Files{"app": "2"}))
	p.repos["proxy"].Git("tag", "--delete", "v1.1.0")
	reports := func(kinds ...string) (v verification.Result) {
		testkit.Eventually(t, fmt.Sprint("the watch reports ", kinds), func() bool {
			v = get[verification.Result](s, "/~/verification")
			return !slices.ContainsFunc(kinds, func(kind string) bool {
				return !slices.ContainsFunc(v.Damage, func(d verification.Damage) bool { return d.Component+" "+d.Kind == kind })
			})
		})
		return v
	}
	damage := reports("mesh digest-gone", "adapter git-tag-moved", "proxy image-tag-moved", "proxy git-tag-gone").Damage
	in.gets("release.damaged v1.1.0")
	contains(t, s.expect(200, "GET /metrics", "").body, fmt.Sprintf(`holdfast_published_damage{project="product"} %d`, len(damage)))
	contains(t, s.signedIn().open(200, "~/matrix"), "the git tag v1.0.0 has moved")
	contains(t, p.start("verify").exits(3).stdout.String(), "proxy: the image tag "+p.image("proxy")+":v1.1.0 has moved from")

	// An outage is neither damage nor a cure.
	p.registry.Refuse(http.StatusTooManyRequests, nil)
	p.start("verify").exits(1, "429")
	testkit.Equal(t, "damage during an outage", len(reports().Damage), len(damage))
}

func TestConfigurationReloads(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	s := p.serve().as(p.cli, "viewer", "viewer")
	p.repos["mesh"].Commit("Explain", testkit.Files{"README.md": "2"})
	p.set("mesh", "include: [README.md]")
	s.sees("mesh", "publish v1.1.0 inputs-changed")

	p.set("mesh", "inclde: []")
	s.says("the old one stays in force")
	contains(t, s.stderr.String(), "holdfast.yaml:9: unknown key")
	contains(t, s.expect(200, "GET /metrics", "").body, "holdfast_config_refused 1")
	s.sees("mesh", "publish v1.1.0 inputs-changed")
	p.set("mesh", "")
	s.sees("mesh", "reuse v1.0.0 no-input-changed")
	contains(t, s.expect(200, "GET /metrics", "").body, "holdfast_config_refused 0")
}

func TestOlderReplicaLeavesANewerOnesWorkAlone(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	p.change("proxy", "2")
	p.run("changes")
	p.run("release", "v1.1.0", "--yes", "--no-wait")
	db := p.database()
	setFormat := func(format int) {
		for _, table := range []string{"releases", "scans"} {
			_, err := db.Pool().Exec(fmt.Sprintf("UPDATE %s SET format = %d", table, format))
			testkit.NoError(t, err)
		}
	}
	setFormat(store.Format + 1)
	p.change("mesh", "2")
	s := p.serve().as(p.cli, "manager", "manager")
	testkit.Eventually(t, "the older replica has seen its jobs", func() bool {
		var seen, unseen int
		testkit.NoError(t, db.Pool().QueryRow("SELECT COUNT(finalized_at), COUNT(*) - COUNT(finalized_at) FROM river_job").Scan(&seen, &unseen))
		return seen >= 4 && unseen == 0
	})
	contains(t, s.expect(503, "POST /~/releases/v1.1.0/cancel", "").body, "a newer Holdfast")
	testkit.Equal(t, "its work", []string{p.tags()["proxy"], outline(get[plan.Plan](s, "/~/changes"))["mesh"]}, []string{untouched, "reuse v1.0.0 identical"})

	// With the format as its own, the same replica finishes the work.
	setFormat(store.Format)
	s.reaches("v1.1.0", plan.Published)
}

func TestMatrixIsNeverOlderThanWhatTheCallerHasSeen(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	p.release("v1.0.1")
	p.release("v1.0.2")
	s := p.serve()
	admin, viewer := s.as(p.cli, "admin", "admin"), s.as(p.cli, "viewer", "viewer")
	first, again := viewer.expect(200, "GET /~/matrix", ""), viewer.expect(200, "GET /~/matrix", "")
	testkit.Equal(t, "a repeated answer", []string{again.body, again.header.Get("ETag"), again.header.Get("Content-Type")}, []string{first.body, first.header.Get("ETag"), "application/json"})
	s.expect(401, "GET /~/matrix", "")
	admin.expect(200, "POST /~/releases/v1.0.2/withdraw", `{"reason": "x"}`)
	contains(t, viewer.expect(200, "GET /~/matrix", "").body, `"version": "v1.0.1"`)
	admin.expect(204, "DELETE /api/v1/tokens/viewer", "")
	viewer.expect(401, "GET /~/matrix", "")
}
