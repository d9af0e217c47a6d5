package gitea

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/cenkalti/backoff/v5"

	"github.com/andon/andon/internal/forge"
)

const (
	// clockSlack allows for timestamps in whole seconds.
	clockSlack = 2 * time.Second
	// pageSize is the most that Gitea gives by default. A site can lower it.
	pageSize = 50
)

// request makes one HTTP request.
type request[T any] func(*sdk.Client) (T, *sdk.Response, error)

// lookup finds what a write made, if it took effect. The write was sent no
// earlier than since, on Gitea's clock.
type lookup[T any] func(since time.Time) (made T, landed bool, err error)

// call sends a request that is safe to repeat.
func call[T any](ctx context.Context, f *Forge, send request[T]) (T, error) {
	return create(ctx, f, send, nil)
}

// do is call for a request whose answer does not matter.
func (f *Forge) do(ctx context.Context, send func(*sdk.Client) error) error {
	_, err := call(ctx, f, func(c *sdk.Client) (struct{}, *sdk.Response, error) { return struct{}{}, nil, send(c) })
	return err
}

// create sends a request and, if the answer is lost, repeats it only once find
// has said that it took no effect.
func create[T any](ctx context.Context, f *Forge, send request[T], find lookup[T]) (T, error) {
	var none T
	// The SDK binds a context to a client, not to a call. Told no version, it asks for none.
	client, err := sdk.NewClient(f.opts.ServerURL, sdk.SetHTTPClient(f.http), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	if err != nil {
		return none, err
	}
	var result T
	var look func() (bool, error)
	if start := time.Now(); find != nil {
		look = func() (landed bool, err error) {
			result, landed, err = find(f.transport.onServer(start).Add(-clockSlack))
			return landed, err
		}
	}
	retry := forge.Retry{Backoff: f.opts.Backoff + rand.N(f.opts.Backoff/4+1), Transient: transient}
	err = retry.Do(ctx, func() error {
		return f.withinLimits(ctx, func() (err error) {
			result, _, err = send(client)
			return err
		})
	}, look)
	if err != nil {
		return none, err
	}
	return result, nil
}

// withinLimits sends a request as soon as rate limits allow. A limited request
// had no effect, so even a write is simply sent again.
func (f *Forge) withinLimits(ctx context.Context, send func() error) error {
	for patience := f.opts.MaxWait; ; {
		err := send()
		wait, limited := f.limited(err)
		if !limited {
			return err
		}
		if patience -= wait; patience < 0 {
			return &forge.LimitedError{Until: f.transport.onServer(time.Now().Add(wait))}
		}
		if err := forge.Pause(ctx, wait); err != nil {
			return err
		}
	}
}

// limited is how long to wait. Gitea limits nobody, but a proxy in front of it may.
func (f *Forge) limited(err error) (time.Duration, bool) {
	r, ok := errors.AsType[*reply](err)
	if !ok || r.status != http.StatusTooManyRequests {
		return 0, false
	}
	wait := 15 * time.Second
	if seconds, err := strconv.ParseInt(r.retryAfter, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(r.retryAfter); err == nil {
		wait = date.Sub(f.transport.onServer(time.Now()))
	}
	return max(wait, time.Second), true
}

// settle asks until Gitea's background work is done, or Options.Settle has passed.
func (f *Forge) settle(ctx context.Context, ask func() (done bool, err error)) error {
	errUnsettled := errors.New("unsettled")
	var last error
	_, err := backoff.Retry(ctx, func() (done bool, _ error) {
		if done, last = ask(); !done {
			return false, errUnsettled
		}
		return true, nil
	}, backoff.WithMaxElapsedTime(f.opts.Settle),
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 1.5, MaxInterval: 2 * time.Second}))
	if err != nil && !errors.Is(err, errUnsettled) {
		return err
	}
	return last
}

// fetch is a GET that the SDK lacks, or decodes wrongly. Path is from the site's root.
func (f *Forge) fetch(ctx context.Context, path string) ([]byte, *sdk.Response, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, f.opts.ServerURL+path, nil)
	if err != nil {
		return nil, nil, err
	}
	response, err := f.http.Do(get)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return body, &sdk.Response{Response: response}, err
}

func fetchJSON[T any](ctx context.Context, f *Forge, path string) request[T] {
	return func(*sdk.Client) (decoded T, _ *sdk.Response, _ error) {
		body, response, err := f.fetch(ctx, path)
		if err == nil {
			err = json.Unmarshal(body, &decoded)
		}
		return decoded, response, err
	}
}

func (f *Forge) apiPath(format string, args ...any) string {
	return "/api/v1/repos/" + f.name() + fmt.Sprintf(format, args...)
}

// listing requests one page of a list.
type listing[T any] func(*sdk.Client, sdk.ListOptions) ([]T, *sdk.Response, error)

// page is part of a list.
type page[T any] struct {
	items []T
	// total is the length of the whole list, or -1.
	total int
	last  bool
}

func readPage[T any](ctx context.Context, f *Forge, list listing[T], number, before int) (page[T], error) {
	return call(ctx, f, func(c *sdk.Client) (page[T], *sdk.Response, error) {
		items, response, err := list(c, sdk.ListOptions{Page: number, PageSize: pageSize})
		if err != nil {
			return page[T]{}, nil, err
		}
		total, err := strconv.Atoi(response.Header.Get("X-Total-Count"))
		if err != nil {
			total = -1
		}
		return page[T]{items: items, total: total, last: len(items) == 0 || total >= 0 && before+len(items) >= total}, nil, nil
	})
}

// pages reads a list for as long as it is wanted. An error is its last element.
func pages[T any](ctx context.Context, f *Forge, list listing[T]) iter.Seq2[page[T], error] {
	return func(yield func(page[T], error) bool) {
		for number, before := 1, 0; ; number++ {
			p, err := readPage(ctx, f, list, number, before)
			if !yield(p, err) || err != nil || p.last {
				return
			}
			before += len(p.items)
		}
	}
}

func all[T any](ctx context.Context, f *Forge, list listing[T]) ([]T, error) {
	var items []T
	for p, err := range pages(ctx, f, list) {
		if err != nil {
			return nil, err
		}
		items = append(items, p.items...)
	}
	return items, nil
}

// unpaged asks for a whole list at once. Gitea's pages of timelines and reviews
// are filtered after they are cut, so that neither a short page nor an empty
// one means the end.
var unpaged = sdk.ListOptions{Page: -1}
