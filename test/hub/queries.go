package hub

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// view resolves GraphQL fields for one actor, in one state.
type view struct {
	hub   *Hub
	actor actor
	*state
}

func unresolved(format string, args ...any) error {
	return refuse(http.StatusNotFound, "Could not resolve to "+fmt.Sprintf(format, args...)+".")
}

func (v *view) query(name string, a *args) any {
	switch name {
	case "viewer":
		// The viewer is a User even for an App, and keeps its "[bot]".
		return fields("User", map[string]any{"login": v.actor.login, "id": nodeID("U", v.actor.id), "databaseId": int(v.actor.id)})
	case "repository":
		fullName := a.string("owner") + "/" + a.string("name")
		if !v.hub.answersTo(fullName) || !v.hub.visibleTo(v.actor) {
			return unresolved("a Repository with the name '%s'", fullName)
		}
		return v.repository()
	case "search":
		return v.search(a)
	case "organization":
		return v.organization(a.string("login"))
	case "node":
		id := a.string("id")
		if node := v.node(id); node != nil && v.hub.visibleTo(v.actor) {
			return node
		}
		return noNode(id)
	}
	return errUnserved
}

func noNode(id string) error { return unresolved("a node with the global id of '%s'", id) }

// key is the number in a node id that has the prefix, or zero.
func key(id, prefix string) int64 {
	text, ok := strings.CutPrefix(id, prefix+"_")
	if !ok {
		return 0
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func (s *state) issueByID(id string) *Issue {
	if issue := s.issue(int(key(id, "I") + key(id, "PR"))); issue != nil && issue.nodeID() == id {
		return issue
	}
	return nil
}

func (s *state) labelByID(id string) *Label {
	return find(s.labels, func(l Label) bool { return l.ID == key(id, "LA") })
}

func (v *view) node(id string) *object {
	switch prefix, rest, _ := strings.Cut(id, "_"); prefix {
	case "R":
		return v.repository()
	case "I", "PR":
		if issue := v.issueByID(id); issue != nil {
			return v.item(issue)
		}
	case "IC":
		if issue, comment := v.comment(key(id, "IC")); comment != nil {
			return v.issueComment(issue, *comment)
		}
	case "PRRT":
		if issue, thread := v.thread(key(id, "PRRT")); thread != nil {
			return v.reviewThread(issue.Pull, *thread)
		}
	case "T":
		return v.team(rest)
	case "LA":
		if label := v.labelByID(id); label != nil {
			return labelObject(*label)
		}
	case "C":
		return v.commit(rest)
	case "SCR":
		return v.statusRollup(rest)
	}
	return nil
}

func (v *view) repository() *object {
	h := v.hub
	return &object{"Repository", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("R", repoID)
		case "name":
			return h.name
		case "nameWithOwner":
			return h.fullName()
		case "url":
			return h.webURL()
		case "isPrivate":
			return h.settings.Private
		case "mergeCommitAllowed":
			return slices.Contains(h.settings.MergeMethods, "merge")
		case "squashMergeAllowed":
			return slices.Contains(h.settings.MergeMethods, "squash")
		case "rebaseMergeAllowed":
			return slices.Contains(h.settings.MergeMethods, "rebase")
		case "defaultBranchRef":
			return v.ref("refs/heads/", "refs/heads/"+h.defaultBranch)
		case "refs":
			return v.refs(a)
		case "object":
			if oid := a.string("oid"); h.repo.has(oid) {
				return v.commit(oid)
			}
			return nil
		case "label":
			if label := v.label(a.string("name")); label != nil {
				return labelObject(*label)
			}
			return nil
		case "labels":
			return connection("Label", a, ordered(a, v.labels), labelObject)
		case "issue", "pullRequest", "issueOrPullRequest":
			return v.numbered(name, a.int("number"))
		case "issues":
			return v.issueList(a)
		case "pullRequests":
			return v.pullList(a, func(*Pull) bool { return true })
		}
		return errUnserved
	}}
}

func (v *view) numbered(field string, number int) any {
	issue := v.issue(number)
	switch {
	case field == "pullRequest" && (issue == nil || issue.Pull == nil):
		return unresolved("a PullRequest with the number of %d", number)
	case issue == nil || field == "issue" && issue.Pull != nil:
		return unresolved("an Issue with the number of %d", number)
	}
	return v.item(issue)
}

// matcher reads the filters that lists of issues and of pull requests share.
func matcher(a *args) func(*Issue) bool {
	states, labels := a.strings("states"), a.strings("labels")
	return func(i *Issue) bool {
		return (states == nil || slices.Contains(states, i.graphQLState())) &&
			(labels == nil || slices.ContainsFunc(labels, func(name string) bool { return slices.ContainsFunc(i.Labels, sameName(name)) }))
	}
}

func (v *view) issueList(a *args) any {
	if err := v.actor.mayRead("issues"); err != nil {
		return err
	}
	matches := matcher(a)
	found := v.where(func(i *Issue) bool { return i.Pull == nil && matches(i) })
	// Seeded issues may be older than their numbers say.
	slices.SortStableFunc(found, func(a, b *Issue) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return connection("Issue", a, ordered(a, found), v.item)
}

func (v *view) pullList(a *args, keep func(*Pull) bool) any {
	if err := v.actor.mayRead("pull-requests"); err != nil {
		return err
	}
	matches, head, base := matcher(a), a.string("headRefName"), a.string("baseRefName")
	found := v.where(func(i *Issue) bool {
		p := i.Pull
		return p != nil && (head == "" || p.Branch == head) && (base == "" || p.Base == base) && keep(p) && matches(i)
	})
	by := "CREATED_AT"
	if a.object("orderBy").values["field"] == "UPDATED_AT" {
		by = "UPDATED_AT"
		slices.SortStableFunc(found, func(a, b *Issue) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	}
	return connection("PullRequest", a, orderedBy(by, a, found), v.item)
}

func (v *view) refs(a *args) any {
	if err := v.actor.mayRead("contents"); err != nil {
		return err
	}
	prefix := a.string("refPrefix")
	if !strings.HasPrefix(prefix, "refs/heads/") || !strings.HasSuffix(prefix, "/") {
		return fmt.Errorf("under %q %w", prefix, errUnserved)
	}
	var found []string
	for _, branch := range slices.Sorted(maps.Keys(v.hub.branches)) {
		if ref := "refs/heads/" + branch; strings.HasPrefix(ref, prefix) {
			found = append(found, ref)
		}
	}
	return connection("Ref", a, found, func(ref string) *object { return v.ref(prefix, ref) })
}

func (v *view) ref(prefix, ref string) *object {
	if err := v.actor.mayRead("contents"); err != nil {
		return failed(err)
	}
	branch := strings.TrimPrefix(ref, "refs/heads/")
	return &object{"Ref", func(name string, a *args) any {
		switch name {
		case "name":
			return strings.TrimPrefix(ref, prefix)
		case "prefix":
			return prefix
		case "target":
			return v.commit(v.hub.branches[branch])
		case "associatedPullRequests":
			return v.pullList(a, func(p *Pull) bool { return p.Branch == branch && !p.Fork })
		}
		return errUnserved
	}}
}

func labelObject(l Label) *object {
	return fields("Label", map[string]any{"id": nodeID("LA", l.ID), "name": l.Name, "color": l.Color, "description": l.Description})
}

// author is an Actor. A bot is a Bot, whose login lacks the "[bot]".
func (v *view) author(login string) *object {
	a := v.hub.account(login)
	switch {
	case a.deleted:
		return nil
	case a.bot():
		return fields("Bot", map[string]any{"login": strings.TrimSuffix(a.login, "[bot]")})
	}
	return fields("User", map[string]any{"login": a.login})
}
