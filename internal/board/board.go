package board

import "net/http"

// New serves the board. It expects to be mounted at the root.
func New(source Source) http.Handler {
	return http.NewServeMux()
}
