package sandbox

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
)

// services is everything that Andon serves to one command.
type services struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newServices(ctx context.Context) *services {
	ctx, cancel := context.WithCancel(ctx)
	return &services{ctx: ctx, cancel: cancel}
}

// stop returns once every handler has, so a caller that meters requests has
// seen them all.
func (s *services) stop() {
	s.cancel()
	s.running.Wait()
}

func (s *services) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:     handler,
		ErrorLog:    quiet(),
		BaseContext: func(net.Listener) context.Context { return s.ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				s.running.Add(1)
			case http.StateClosed, http.StateHijacked:
				s.running.Done()
			}
		},
	}
	s.running.Go(func() {
		_ = server.Serve(listener)
		<-s.ctx.Done()
		// A connection accepted as the listener closed is only now known.
		server.Close()
	})
	context.AfterFunc(s.ctx, func() { listener.Close() })
}

// quiet keeps a command's broken connections off Andon's standard error.
func quiet() *log.Logger { return log.New(io.Discard, "", 0) }

// forward connects the listener to the same port on the host's loopback.
func (s *services) forward(listener net.Listener, port int) {
	context.AfterFunc(s.ctx, func() { listener.Close() })
	s.running.Go(func() {
		for {
			inside, err := listener.Accept()
			if err != nil {
				return
			}
			s.running.Go(func() {
				defer inside.Close()
				for _, host := range []string{"127.0.0.1", "::1"} {
					if outside, err := new(net.Dialer).DialContext(s.ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
						s.splice(inside, inside, outside)
						return
					}
				}
			})
		}
	})
}

// splice copies both ways until both ends are done, and closes them. sent is
// what inside sends, some of which may have been read ahead.
func (s *services) splice(inside net.Conn, sent io.Reader, outside net.Conn) {
	hangUp := func() {
		inside.Close()
		outside.Close()
	}
	defer hangUp()
	defer context.AfterFunc(s.ctx, hangUp)()
	pump := func(to net.Conn, from io.Reader) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
			_ = half.CloseWrite()
		} else {
			hangUp()
		}
	}
	var upstream sync.WaitGroup
	upstream.Go(func() { pump(outside, sent) })
	pump(inside, outside)
	upstream.Wait()
}
