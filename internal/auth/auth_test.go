package auth

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/storekit"
)

func newService(t *testing.T) *Service {
	t.Helper()
	return &Service{Store: storekit.Open(t), Log: slog.New(slog.DiscardHandler)}
}

func (s *Service) holderOf(t *testing.T, session string) access.Actor {
	t.Helper()
	actor, err := s.Session(t.Context(), session)
	testkit.NoError(t, err)
	return actor
}

func TestCreateToken(t *testing.T) {
	s := newService(t)
	for _, c := range []struct {
		name, role string
		kind       fault.Kind
		text       string
	}{
		{"ada+ci@example.test", "ci", 0, ""},
		{"ada+ci@example.test", "viewer", fault.Refused, "exists"},
		{"deploy", "root", fault.Invalid, "is not a role"},
		{"", "ci", fault.Invalid, "cannot name a token"},
		{"oidc:ada", "ci", fault.Invalid, "cannot name a token"},
		{strings.Repeat("a", 101), "ci", fault.Invalid, "cannot name a token"},
	} {
		secret, err := s.CreateToken(t.Context(), access.System, c.name, c.role)
		testkit.Fails(t, c.name, err, c.kind, c.text)
		testkit.Equal(t, c.name+" has a secret", strings.HasPrefix(secret, "holdfast_"), err == nil)
	}
	testkit.Equal(t, "the audit log", storekit.Events(t, s.Store), []string{"token.create ada+ci@example.test: role ci"})
}

func TestRevokingATokenEndsItsSessions(t *testing.T) {
	s := newService(t)
	deploy := access.Actor{Name: "deploy", Role: access.CI}
	token, err := s.CreateToken(t.Context(), access.System, deploy.Name, "ci")
	testkit.NoError(t, err)
	actor, err := s.Authenticate(t.Context(), " "+token+"\n")
	testkit.NoError(t, err)
	testkit.Equal(t, "the token's holder", actor, deploy)
	session, err := s.SignInByToken(t.Context(), token)
	testkit.NoError(t, err)
	testkit.Equal(t, "the session's holder", s.holderOf(t, session), deploy)
	testkit.Equal(t, "the token as a cookie", s.holderOf(t, token), access.Actor{})

	testkit.NoError(t, s.RevokeToken(t.Context(), access.System, deploy.Name))
	_, err = s.Authenticate(t.Context(), token)
	testkit.Equal(t, "the token is rejected", IsRejection(err), true)
	testkit.Equal(t, "the session's holder afterwards", s.holderOf(t, session), access.Actor{})
}

func TestTheFirstAdminsLinkWorksOnce(t *testing.T) {
	s := newService(t)
	code, err := s.InviteFirstAdmin(t.Context())
	testkit.NoError(t, err)
	testkit.Equal(t, "the link as a cookie", s.holderOf(t, code), access.Actor{})
	session, err := s.SignInByLink(t.Context(), code)
	testkit.NoError(t, err)
	testkit.Equal(t, "the role", s.holderOf(t, session).Role, access.Admin)
	_, err = s.SignInByLink(t.Context(), code)
	testkit.Fails(t, "a second use", err, fault.Forbidden, "has been used")

	testkit.NoError(t, s.SignOut(t.Context(), session))
	testkit.Equal(t, "after signing out", s.holderOf(t, session), access.Actor{})
	code, err = s.InviteFirstAdmin(t.Context())
	testkit.NoError(t, err)
	testkit.Equal(t, "a second invitation", code, "")
}

func TestTheDemosLinkWorksAgain(t *testing.T) {
	s := newService(t)
	code, err := s.InviteToDemo(t.Context())
	testkit.NoError(t, err)
	for range 2 {
		session, err := s.SignInByLink(t.Context(), code)
		testkit.NoError(t, err)
		testkit.Equal(t, "the holder", s.holderOf(t, session).Name, "demo")
	}
}

func TestADatabaseThatIsDownRejectsNobody(t *testing.T) {
	s := newService(t)
	testkit.NoError(t, s.Store.Close())
	_, err := s.Authenticate(t.Context(), "holdfast_any")
	testkit.Fails(t, "a token", err, fault.Unavailable, "the database does not answer")
	testkit.Equal(t, "it is a rejection", IsRejection(err), false)
}
