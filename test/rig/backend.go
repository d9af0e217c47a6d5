package rig

import (
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
)

// GitBackend serves a repository through git's own HTTP backend, to anyone.
func GitBackend(dir string) (http.Handler, error) {
	program, err := exec.LookPath("git")
	if err == nil {
		_, err = Git(dir, "config", "http.receivepack", "true")
	}
	return &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"PATH=" + os.Getenv("PATH"), "GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}, err
}
