//go:build e2e

package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestThreeReplicasLoseNothingWhenOneIsKilled(t *testing.T) {
	t.Parallel()
	const webhooks, senders, requests = 1000, 10, 50
	p := newProduct(t, plan.ViaPromote)
	p.change("proxy", "2")
	token := strings.TrimSpace(p.run("token", "create", "admin", "--role", "admin"))
	var replicas []*service
	for range 3 {
		replica := p.serve("--data-dir", t.TempDir())
		replica.token, replicas = token, append(replicas, replica)
	}
	var work sync.WaitGroup
	var answered sync.Map
	var sent, created atomic.Int32
	for range senders {
		work.Go(func() {
			for n := sent.Add(1); n <= webhooks; n = sent.Add(1) {
				if n == webhooks/5 {
					_ = replicas[0].Process.Kill()
				}
				// As GitHub does, a sender never tries again.
				body, id := pushEvent(p.urls[p.names[n/3%3]]), fmt.Sprint("delivery-", n)
				if replicas[n%3].try("POST /webhooks/github", body, "X-GitHub-Event", "push", "X-GitHub-Delivery", id, "X-Hub-Signature-256", sign(body)) == http.StatusAccepted {
					answered.Store(id, true)
				}
			}
		})
	}
	versions := []string{"v1.1.0", "v1.2.0", "v1.3.0", "v1.4.0", "v1.5.0"}
	for n := range requests {
		work.Go(func() {
			// A request is refused while another version runs, and lost with its replica.
			for status, try := 0, n; status != http.StatusOK && status != http.StatusAccepted && try < n+500; try++ {
				if status = replicas[try%3].try("POST /~/releases", fmt.Sprintf(`{"version": %q}`, versions[n%len(versions)])); status == http.StatusAccepted {
					created.Add(1)
				}
				time.Sleep(200 * time.Millisecond)
			}
		})
	}
	work.Wait()
	survivor := replicas[1]
	for _, version := range versions {
		survivor.reaches(version, plan.Published)
	}
	api, err := client.New(survivor.url, token, nil)
	testkit.NoError(t, err)
	records, err := client.List[event.Record](t.Context(), api, "/audit", 0)
	testkit.NoError(t, err)
	for _, action := range []string{"release.start", "release.publish"} {
		var subjects []string
		for _, record := range records {
			if string(record.Action) == action {
				subjects = append(subjects, record.Subject)
			}
		}
		testkit.Equal(t, action, slices.Sorted(slices.Values(subjects)), versions)
	}
	deliveries, err := client.List[forge.Delivery](t.Context(), api, "/deliveries", 0)
	testkit.NoError(t, err)
	for _, delivery := range deliveries {
		answered.Delete(delivery.GUID)
	}
	for id := range answered.Range {
		t.Errorf("%s was answered and lost", id)
	}
	if len(deliveries) < webhooks*2/3 || int(created.Load()) > len(versions) {
		t.Errorf("%d deliveries were stored, and %d requests were told that they made a release", len(deliveries), created.Load())
	}
	db := p.database()
	testkit.Eventually(t, "every webhook has led to a scan", func() bool {
		pending, err := db.PendingScans(t.Context())
		return err == nil && len(pending) == 0
	})
	t.Logf("%d of %d webhooks were stored; the rest went to the dead replica", len(deliveries), webhooks)
}
