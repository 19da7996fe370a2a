package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/secret"
)

var client = &http.Client{
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// credentials is where a target's posts go, and the key that signs them or "".
type credentials struct{ address, signingKey string }

func readCredentials(target *config.Notification) (credentials, error) {
	address, addressErr := secret.Read(target.SecretURL())
	key, keyErr := secret.Read(target.SigningKey())
	return credentials{address: cmp.Or(target.URL, address), signingKey: key}, cmp.Or(addressErr, keyErr)
}

// Check reports a target whose address or key cannot be read. It posts nothing.
func Check(target *config.Notification) error {
	_, err := readCredentials(target)
	return err
}

// post never names the address in an error: it may be a secret.
func post(ctx context.Context, target *config.Notification, m Message) error {
	to, err := readCredentials(target)
	if err != nil {
		return err
	}
	body, err := encode(target.Format, m)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its address is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Holdfast-Event", string(m.Topic))
	request.Header.Set("X-Holdfast-Delivery", strconv.FormatInt(m.ID, 10))
	if to.signingKey != "" {
		signature := hmac.New(sha256.New, []byte(to.signingKey))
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
