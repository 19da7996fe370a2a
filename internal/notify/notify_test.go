package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/storekit"
)

// receiver keeps what is posted to it, and answers with a status.
type receiver struct {
	*httptest.Server
	status atomic.Int32
	posts  chan string
}

func newReceiver(t *testing.T, status int32) *receiver {
	t.Helper()
	r := &receiver{posts: make(chan string, 10)}
	r.status.Store(status)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		signature := hmac.New(sha256.New, []byte("key"))
		signature.Write(body)
		if request.Header.Get("X-Holdfast-Signature-256") != fmt.Sprintf("sha256=%x", signature.Sum(nil)) {
			t.Errorf("the signature of %s is wrong", body)
		}
		r.posts <- request.Header.Get("X-Holdfast-Event")
		w.WriteHeader(int(r.status.Load()))
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) received() (topics []string) {
	for len(r.posts) > 0 {
		topics = append(topics, <-r.posts)
	}
	return topics
}

func TestATargetThatFailsHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	t.Setenv("KEY", "key")
	down := newReceiver(t, http.StatusBadGateway)
	up := newReceiver(t, http.StatusOK)
	choosy := newReceiver(t, http.StatusOK)
	s := &Service{Store: storekit.Open(t), Config: &config.Config{Notifications: []*config.Notification{
		{Name: "down", URL: down.URL, SecretEnv: "KEY"},
		{Name: "up", URL: up.URL, SecretEnv: "KEY"},
		{Name: "choosy", URL: choosy.URL, SecretEnv: "KEY", Events: []string{"release.failed"}},
	}}}
	for _, kind := range []event.Kind{event.ReleaseFailed, event.GitTagged, event.ReleasePublished} {
		testkit.NoError(t, s.Store.Audit(t.Context(), event.Event{Kind: kind, Project: "shop"}))
	}
	due, err := s.Store.DueAnnouncements(t.Context())
	testkit.NoError(t, err)
	both := []string{"release.failed", "release.published"}

	testkit.Fails(t, "the first round", s.Deliver(t.Context()), fault.Failed, "notifying down: it answered 502")
	testkit.Equal(t, "down is asked once", down.received(), both[:1])
	testkit.Equal(t, "up", up.received(), both)
	testkit.Equal(t, "choosy", choosy.received(), both[:1])

	down.status.Store(http.StatusNoContent)
	var later []string
	testkit.Eventually(t, "the posts that failed", func() bool {
		testkit.NoError(t, s.Deliver(t.Context()))
		later = append(later, down.received()...)
		return len(later) == len(due)
	})
	testkit.Equal(t, "down, later", later, both)
	testkit.Equal(t, "the others, later", append(up.received(), choosy.received()...), nil)
}

func TestAnErrorNeverNamesTheAddress(t *testing.T) {
	for _, address := range []string{"http://" + testkit.FreeAddress(t) + "/s3cret", "http://s3cret/%zz"} {
		t.Setenv("ADDRESS", address)
		err := post(t.Context(), &config.Notification{URLEnv: "ADDRESS"}, Message{})
		if err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v", err)
		}
	}
	testkit.Fails(t, "an unset variable", Check(&config.Notification{URLEnv: "UNSET_ADDRESS"}), fault.Invalid, "$UNSET_ADDRESS")
}
