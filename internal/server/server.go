// Package server runs the line for many repositories in one process. It holds
// no truth of its own: polls and webhooks only say which item to look at, so it
// can be killed at any moment, or run beside a workflow or another server.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/board"
)

// Repo is a repository to serve.
type Repo struct {
	// Name is unique. URL is its page on the forge, if it has one.
	Name, URL string
	// Flags are what a terminal command needs in order to act on it.
	Flags string
	// App's overrides are taken as the operator's limits.
	App *app.App
}

// Options say what to serve, and how.
type Options struct {
	Repos []Repo
	// Installed, if set, lists the addresses of more repositories, which come and
	// go. Open sets one of them up.
	Installed func(context.Context) ([]string, error)
	Open      func(ctx context.Context, address string) (Repo, error)
	// Workers is how many items may have an agent or a check running at once.
	Workers int
	// Poll, if set, is how often each repository is polled, whatever suits its forge.
	Poll time.Duration
	// WebhookSecret turns /webhook on. BoardToken, if set, guards the board and /metrics.
	WebhookSecret, BoardToken string
	// Notice is a sentence for the top of the board.
	Notice string
	Log    *slog.Logger
}

const (
	// requestTime is as long as GitHub waits for a webhook's answer.
	requestTime = 10 * time.Second
	// maxConnections leaves descriptors for the work, whoever connects.
	maxConnections = 512
	patience       = 20 * time.Second
)

type server struct {
	Options
	queue   *queue
	metrics *metrics
	news    news
	// reinstalled has a value when the App's installations may have changed.
	reinstalled chan struct{}
	largeBodies chan struct{}
	// probed means that the machine has been checked for what an agent needs.
	probed atomic.Bool

	mu sync.Mutex
	// repos is sorted by name, and is replaced rather than changed.
	repos []*repo
}

// Run serves until ctx ends, and returns once the running work is saved and its
// leases are released. It closes the listener.
func Run(ctx context.Context, listener net.Listener, o Options) error {
	defer listener.Close()
	if address, ok := listener.Addr().(*net.TCPAddr); o.BoardToken == "" && (!ok || !address.IP.IsLoopback()) {
		return app.Usage(fmt.Errorf("%s is not a loopback address, so the board needs a token; set ANDON_BOARD_TOKEN to a long random text, or listen on 127.0.0.1", listener.Addr()))
	}
	s := &server{Options: o, reinstalled: make(chan struct{}, 1), largeBodies: make(chan struct{}, maxLargeBodies)}
	s.Log = cmp.Or(s.Log, slog.New(slog.DiscardHandler))
	s.queue = &queue{workers: max(o.Workers, 1), patience: patience, changed: s.news.announce}
	s.metrics = newMetrics()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, given := range o.Repos {
		s.add(s.serve(ctx, given))
	}
	web := &http.Server{
		Handler: s.routes(ctx), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: requestTime, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	var failure error
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := web.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			failure = err
			stop()
		}
	})
	s.Log.Info("serving", "board", "http://"+listener.Addr().String(), "workers", s.queue.workers, "webhooks", o.WebhookSecret != "")
	var mistake error
	if o.Installed != nil {
		mistake = s.followInstallations(ctx)
		stop()
	}
	<-ctx.Done()

	s.Log.Info("stopping, and saving the work in hand")
	var unsaved error
	for _, r := range s.served() {
		unsaved = errors.Join(unsaved, r.close())
	}
	_ = web.Close()
	serving.Wait()
	return errors.Join(mistake, failure, unsaved)
}

func (s *server) routes(ctx context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/webhook", s.webhook)
	// It tells of the process alone: no repository's fault is mended by a restart.
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) {
		if ctx.Err() != nil {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.Handle("/metrics", s.guard(http.HandlerFunc(s.scrape)))
	mux.Handle("/", s.guard(board.New(s)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The server's own ReadTimeout would also end the board's streams.
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(requestTime))
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *server) served() []*repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.repos
}

func (s *server) add(r *repo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repos = slices.SortedFunc(slices.Values(append(slices.Clip(s.repos), r)), func(a, b *repo) int { return strings.Compare(a.Name, b.Name) })
	s.news.announce()
}

func (s *server) remove(r *repo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repos = slices.DeleteFunc(slices.Clone(s.repos), func(other *repo) bool { return other == r })
	s.news.announce()
}
