package gitrepo

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/repourl"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestWhichFailuresAreWorthARetry(t *testing.T) {
	location, err := repourl.Parse("https://git.example/a/b.git", "")
	testkit.NoError(t, err)
	c := connection{Source: Source{Location: location}, secret: "s3cret"}
	answered := func(code int) error {
		response := &http.Response{StatusCode: code, Status: fmt.Sprint(code)}
		return plumbing.NewUnexpectedError(&githttp.Err{Response: response})
	}
	request := func(cause error) error { return &url.Error{Op: "Get", URL: "u", Err: cause} }
	for _, failure := range []struct {
		err  error
		kind fault.Kind
		want string
	}{
		{transport.ErrAuthenticationRequired, fault.Failed, "the remote refused the credentials"},
		{transport.ErrAuthorizationFailed, fault.Failed, "the remote refused the credentials"},
		{transport.ErrRepositoryNotFound, fault.Failed, "there is no such repository"},
		{answered(400), fault.Failed, "the remote answered 400"},
		{answered(429), fault.Unavailable, "the remote answered 429"},
		{answered(500), fault.Unavailable, "the remote answered 500"},
		{&net.OpError{Op: "dial", Err: io.EOF}, fault.Unavailable, "dial: EOF"},
		{context.DeadlineExceeded, fault.Unavailable, "context deadline exceeded"},
		{request(io.EOF), fault.Unavailable, `Get "u": EOF`},
		{request(x509.UnknownAuthorityError{}), fault.Failed, `Get "u": x509: certificate signed by unknown authority`},
		{errors.New("not s3cret"), fault.Failed, "not REDACTED"},
	} {
		err := c.explain("reading", failure.err)
		if !strings.HasPrefix(err.Error(), "reading https://git.example/a/b.git: "+failure.want) {
			t.Errorf("got %q, want %q", err, failure.want)
		}
		testkit.Equal(t, failure.want, fault.KindOf(err), failure.kind)
	}
}
