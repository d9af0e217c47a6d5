package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/andon/andon/internal/redirect"
)

const (
	// maxSilence ends a request of any size in which no byte has moved.
	maxSilence = 2 * time.Minute
	// maxUnread is as much as is worth reading to keep a connection.
	maxUnread = 64 << 10
)

// overHTTP reaches a forge, and tries again if the token was turned down and can
// be renewed. A nil request asks what the service can do.
func (m *Mirror) overHTTP(ctx context.Context, s service, request []byte, read func(io.Reader) error) (err error) {
	credential, ownToken := m.remote.Credential, s == receivePack && m.remote.PushCredential != nil
	if ownToken {
		credential = m.remote.PushCredential
	}
	if credential == nil {
		return s.fault(ctx, s.send(ctx, m.remote.URL, "", request, read))
	}
	unsent := credential.Use(ctx, func(token string) bool {
		err = s.fault(ctx, s.send(ctx, m.remote.URL, token, request, read))
		// GitHub also gives a 404 to a token that is only moments old.
		return status(err) == http.StatusUnauthorized || status(err) == http.StatusNotFound
	})
	if ownToken {
		err = blamePushToken(err)
	}
	return cmp.Or(unsent, err)
}

func status(err error) int {
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.Status
	}
	return 0
}

// blamePushToken says which token is at fault, when pushes have their own.
func blamePushToken(err error) error {
	const name = "ANDON_PUSH_TOKEN (the push_token input)"
	switch status(err) {
	case http.StatusUnauthorized:
		return refusal("push", "the forge did not accept "+name+"; check that it is right and has not expired")
	case http.StatusNotFound, http.StatusForbidden:
		return refusal("push", name+" may not push here; give it this repository, with the permission contents: write")
	}
	return err
}

func (s service) send(ctx context.Context, repository, token string, body []byte, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("the forge said nothing for %s", maxSilence)) })
	defer silence.Stop()
	request, err := s.request(ctx, repository, token, body, silence)
	if err != nil {
		return err
	}
	response, err := redirect.Send(http.DefaultTransport, request)
	if away, ok := errors.AsType[*redirect.AwayError](err); ok {
		return refusal(s.command, "the forge "+away.Error())
	} else if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("reach %s: %w", request.URL.Host, err))
	}
	defer response.Body.Close()
	kind := response.Header.Get("Content-Type")
	switch {
	case response.StatusCode/100 == 3:
		return refusal(s.command, "the forge answered "+response.Status+", perhaps for a login page; give Andon an address at which git takes a token")
	case response.StatusCode != http.StatusOK:
		reason := "the forge answered " + response.Status
		if said, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)); strings.HasPrefix(kind, "text/plain") {
			reason += ": " + string(bytes.TrimSpace(said))
		}
		return &Error{Command: s.command, Status: response.StatusCode, Reason: reason}
	case !strings.HasPrefix(kind, "application/x-git-"):
		return fmt.Errorf("%s answered with %q, and not as git does; check the URL, and any proxy before it", request.URL.Host, kind)
	}
	if err := read(moving{response.Body, silence}); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxUnread)
	return nil
}

func (s service) request(ctx context.Context, repository, token string, body []byte, silence *time.Timer) (*http.Request, error) {
	method, path := http.MethodPost, "/git-"+s.name
	if body == nil {
		method, path = http.MethodGet, "/info/refs?service=git-"+s.name
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(repository, "/")+path, nil)
	if err != nil {
		return nil, err
	}
	// Forges tell git from a browser by this prefix.
	request.Header.Set("User-Agent", "git/andon")
	request.Header.Set("Git-Protocol", s.protocol())
	if token != "" {
		request.SetBasicAuth("x-access-token", token)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/x-git-"+s.name+"-request")
		request.Header.Set("Accept", "application/x-git-"+s.name+"-result")
		request.ContentLength = int64(len(body))
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(moving{bytes.NewReader(body), silence}), nil }
		request.Body, _ = request.GetBody()
	}
	if s == uploadPack {
		// This is not sent. It lets net/http repeat a read whose idle connection had just been closed.
		request.Header["Idempotency-Key"] = nil
	}
	return request, nil
}

// moving puts off the end of a silence whenever bytes pass.
type moving struct {
	io.Reader
	silence *time.Timer
}

func (m moving) Read(p []byte) (int, error) {
	defer m.silence.Reset(maxSilence)
	return m.Reader.Read(p)
}
