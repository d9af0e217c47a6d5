package hub

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// push is the request that git sends to receive-pack.
type push struct {
	refs, commits []string
	sideband      bool
	pack          []byte
}

func parsePush(body []byte) push {
	var p push
	for len(body) >= 4 {
		size, err := strconv.ParseUint(string(body[:4]), 16, 16)
		if err != nil || size < 4 || int(size) > len(body) {
			break
		}
		line, capabilities, _ := strings.Cut(string(body[4:size]), "\x00")
		body = body[size:]
		p.sideband = p.sideband || strings.Contains(capabilities, "side-band")
		if words := strings.Fields(line); len(words) == 3 {
			p.commits, p.refs = append(p.commits, words[1]), append(p.refs, words[2])
		}
	}
	p.pack = bytes.TrimPrefix(body, []byte("0000"))
	return p
}

func packet(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

// gitExchange prepares a request to /owner/repo.git/…, with or without ".git".
func (h *Hub) gitExchange(r *http.Request, body []byte) exchange {
	parts := strings.SplitN(strings.TrimPrefix(r.URL.Path, "/"), "/", 3)
	if len(parts) < 3 {
		return exchange{run: func(w http.ResponseWriter, _ actor) { http.NotFound(w, r) }}
	}
	name, rest := parts[0]+"/"+strings.TrimSuffix(parts[1], ".git"), parts[2]
	service := r.URL.Query().Get("service")
	pushing := rest == "git-receive-pack" || service == "git-receive-pack"

	var call Call
	var p push
	switch {
	case rest == "git-upload-pack" && bytes.Contains(body, []byte("command=ls-refs")):
		call.Kind = Fetch
	case rest == "git-receive-pack":
		// Before a large push, git tries its credentials on an empty one.
		if p = parsePush(body); len(p.refs) > 0 {
			call = Call{Kind: Push, Write: true, Refs: p.refs}
		}
	}
	return exchange{call, func(w http.ResponseWriter, a actor) {
		if status, message := h.admitGit(a, name, pushing); status != http.StatusOK {
			http.Error(w, message, status)
			return
		}
		if call.Kind != Push {
			h.backend(w, r, rest, body)
			return
		}
		if err := h.write(func() error { return h.receive(w, r, a, p, body) }); err != nil {
			h.violate("push: %v", err)
		}
	}}
}

func (h *Hub) admitGit(a actor, name string, pushing bool) (int, string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case !h.answersTo(name) || !h.visibleTo(a) || a.mayRead("contents") != nil:
		return http.StatusNotFound, "Repository not found."
	case pushing && a.mayWrite("contents", "write") != nil:
		return http.StatusForbidden, fmt.Sprintf("Permission to %s.git denied to %s.", name, a.login)
	}
	return http.StatusOK, ""
}

func (h *Hub) receive(w http.ResponseWriter, r *http.Request, a actor, p push, body []byte) error {
	reasons, err := h.workflowRefusals(a, p)
	if err != nil {
		return err
	}
	if len(reasons) > 0 {
		rejectPush(w, p, reasons)
		return nil
	}
	h.backend(w, r, "git-receive-pack", body)
	if slices.ContainsFunc(p.refs, func(ref string) bool { return strings.HasPrefix(ref, "refs/heads/") }) {
		return h.syncBranches(a)
	}
	return nil
}

// workflowRefusals gives the reason for each ref that would hold a workflow
// that the default branch does not, if the token may not write workflows.
func (h *Hub) workflowRefusals(a actor, p push) (map[string]string, error) {
	reasons := map[string]string{}
	if a.holds("workflows", "write") || len(p.pack) == 0 {
		return reasons, nil
	}
	if _, err := h.repo.gitWith(p.pack, "unpack-objects", "-q"); err != nil {
		return nil, err
	}
	// Few commits have workflows at all, and one process finds which.
	folders, err := h.repo.gitWith([]byte(strings.Join(p.commits, ":.github/workflows\n")+":.github/workflows\n"), "cat-file", "--batch-check")
	if err != nil {
		return nil, err
	}
	for i, folder := range strings.Split(folders, "\n") {
		commit := p.commits[i]
		if strings.HasSuffix(folder, " missing") {
			continue
		}
		changed, err := h.repo.git("diff-tree", "-r", "--name-only", "--diff-filter=d", "HEAD", commit, "--", ".github/workflows")
		if err != nil {
			return nil, err
		}
		if path, _, _ := strings.Cut(changed, "\n"); path != "" {
			format := "refusing to allow a Personal Access Token to create or update workflow `%s` without `workflow` scope"
			if a.bot() {
				format = "refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission"
			}
			reasons[p.refs[i]] = fmt.Sprintf(format, path)
		}
	}
	return reasons, nil
}

// rejectPush refuses the whole push. A hook could not do this: GitHub puts its
// reason in each ref's status, where a hook's is always "hook declined".
func rejectPush(w http.ResponseWriter, p push, reasons map[string]string) {
	lines := []string{packet("unpack ok\n")}
	for _, ref := range p.refs {
		reason, ok := reasons[ref]
		if !ok {
			reason = "atomic transaction failed"
		}
		lines = append(lines, packet("ng "+ref+" "+reason+"\n"))
	}
	if p.sideband {
		lines = append(lines, "0000")
		for i, line := range lines {
			lines[i] = packet("\x01" + line)
		}
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	fmt.Fprint(w, strings.Join(lines, ""), "0000")
}

// backend runs git's own service for a request, as git http-backend would.
func (h *Hub) backend(w http.ResponseWriter, r *http.Request, rest string, body []byte) {
	service, kind, args := rest, "result", []string{"--stateless-rpc", "."}
	if rest == "info/refs" {
		service, kind, args = r.URL.Query().Get("service"), "advertisement", append([]string{"--advertise-refs"}, args...)
	}
	switch {
	case service != "git-upload-pack" && service != "git-receive-pack":
		http.NotFound(w, r)
		return
	case kind == "result" && (r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/x-"+service+"-request"):
		http.Error(w, "Expected a POST of git's own type.", http.StatusUnsupportedMediaType)
		return
	}
	w.Header().Set("Content-Type", "application/x-"+service+"-"+kind)
	if kind == "advertisement" {
		fmt.Fprint(w, packet("# service="+service+"\n"), "0000")
	}
	cmd := exec.Command("git", append([]string{strings.TrimPrefix(service, "git-")}, args...)...)
	cmd.Dir, cmd.Env = h.repo.dir, append(h.repo.env(), "GIT_PROTOCOL="+r.Header.Get("Git-Protocol"))
	cmd.Stdin, cmd.Stdout = bytes.NewReader(body), w
	_ = cmd.Run() // git tells the client of its own failures
}
