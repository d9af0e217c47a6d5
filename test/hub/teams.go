package hub

import (
	"net/http"
	"slices"
	"strings"
)

// SetTeam gives a team exactly these members. Its name is "organization/slug",
// or a slug in the organization that owns the repository.
func (h *Hub) SetTeam(name string, logins ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.teams[h.teamName(name)] = slices.Clone(logins)
}

// AddToTeam adds a member to a team, which it makes if need be.
func (h *Hub) AddToTeam(name, login string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	name = h.teamName(name)
	h.teams[name] = append(h.teams[name], login)
}

func (h *Hub) teamName(name string) string {
	if !strings.Contains(name, "/") {
		name = h.owner + "/" + name
	}
	return strings.ToLower(name)
}

func (v *view) organization(login string) *object {
	return &object{"Organization", func(name string, a *args) any {
		if name != "team" {
			return errUnserved
		}
		team := strings.ToLower(login) + "/" + a.string("slug")
		// GITHUB_TOKEN can have no permission on an organization.
		if v.actor.login == ActionsBot {
			return refuse(http.StatusForbidden, "Resource not accessible by integration")
		}
		if v.actor.mayRead("members") != nil {
			return nil
		}
		return v.team(team)
	}}
}

func (v *view) team(name string) *object {
	members, exists := v.hub.teams[name]
	if !exists {
		return nil
	}
	return &object{"Team", func(field string, a *args) any {
		switch field {
		case "id":
			return nodeID("T", name)
		case "members":
			part := strings.ToLower(a.string("query"))
			found := slices.DeleteFunc(slices.Clone(members), func(login string) bool { return !strings.Contains(strings.ToLower(login), part) })
			return connection("TeamMember", a, found, v.author)
		}
		return errUnserved
	}}
}
