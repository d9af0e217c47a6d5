package board

import (
	"net/http"
	"time"
)

const (
	// settle makes one event of a burst of changes.
	settle = 400 * time.Millisecond
	// heartbeat keeps a proxy from closing a quiet stream, and the pages' ages true.
	heartbeat = 25 * time.Second
)

// events says only that something changed. The page then fetches itself again.
func (b board) events(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	stream := http.NewResponseController(w)
	for {
		// Taken before the event is sent, so that no change falls between the two.
		changed := b.source.Changed()
		_ = stream.SetWriteDeadline(time.Now().Add(2 * heartbeat))
		if _, err := w.Write([]byte("retry: 2000\ndata: changed\n\n")); err != nil || stream.Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(settle):
		}
		select {
		case <-r.Context().Done():
			return
		case <-changed:
		case <-time.After(heartbeat):
		}
	}
}
