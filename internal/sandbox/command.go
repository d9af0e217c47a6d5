// Package sandbox runs untrusted programs: agents, setup commands and checks.
package sandbox

import (
	"io"
	"net/http"
	"slices"
	"strings"
)

// Place is the part of the disk that one item's programs work in.
type Place struct {
	// Dir is the checkout and the working directory.
	Dir string
	// Cache holds dependency and build caches.
	Cache string
	// Read lists more paths that must be readable, such as the git objects
	// that the checkout borrows.
	Read []string
}

// Command is one program to run.
type Command struct {
	Place
	// Argv[0] is looked up on PATH unless it contains a slash.
	Argv []string
	// ReadOnly keeps the program from changing Dir.
	ReadOnly bool
	// Env is added to a minimal environment, as NAME=value.
	Env []string
	// Hosts may be reached by this command alone.
	Hosts []string
	// Offline leaves the program no host or port but its model's.
	Offline bool
	// Model, if set, is served to this command alone, on a loopback address
	// that it finds in the variable named ModelURLVar, and in place of ModelURL.
	Model       http.Handler
	ModelURLVar string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// ModelURL stands in an argument for the model's address, which is chosen only
// as the program starts.
const ModelURL = "{model-url}"

func (c Command) argv(modelURL string) []string {
	argv := slices.Clone(c.Argv)
	if c.Model != nil {
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], ModelURL, modelURL)
		}
	}
	return argv
}

// Exit is how a program ended.
type Exit struct {
	Code int
	// RefusedHosts are those that it tried and was not allowed to reach.
	RefusedHosts []string
}
