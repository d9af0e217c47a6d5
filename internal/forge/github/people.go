package github

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// roleLifetime bounds how long someone who has lost a role or left a team keeps its powers.
const roleLifetime = time.Minute

// Role is a person's role. In a public repository GitHub gives everyone RoleRead.
func (f *Forge) Role(ctx context.Context, login string) (forge.Role, error) {
	if !forge.ValidName(login) {
		return forge.RoleNone, nil // a deleted account or a bot, neither of which has a role
	}
	now := f.limit.onGitHub(time.Now())
	if known := f.known.roles.get(fold(login)); now.Sub(known.at).Abs() < roleLifetime {
		return known.role, nil
	}
	var level *rest.RepositoryPermissionLevel
	err := f.read(ctx, func() (response *rest.Response, err error) {
		level, response, err = f.client.Repositories.GetPermissionLevel(ctx, f.opts.Owner, f.opts.Repo, login)
		return response, err
	})
	if err != nil && !answered(err, http.StatusNotFound) {
		return forge.RoleNone, f.explain("read the role of "+login, readsMetadata, err)
	}
	role := roleOf(level)
	f.known.roles.set(fold(login), knownRole{role, f.limit.onGitHub(time.Now())})
	return role, nil
}

// roleOf looks past "permission", which rounds triage and maintain down. A
// custom role counts as the role that it builds on.
func roleOf(level *rest.RepositoryPermissionLevel) forge.Role {
	if role := forge.ParseRole(level.GetRoleName()); role != forge.RoleNone {
		return role
	}
	role := forge.ParseRole(level.GetPermission())
	switch can := level.GetUser().GetPermissions(); {
	case can.GetMaintain():
		return max(role, forge.RoleMaintain)
	case can.GetTriage():
		return max(role, forge.RoleTriage)
	}
	return role
}

// InTeam counts the members of child teams too. It uses GraphQL, where a team
// that the token cannot see is null; REST answers as if to a non-member.
func (f *Forge) InTeam(ctx context.Context, team, login string) (bool, error) {
	if !forge.ValidName(login) {
		return false, nil // a deleted account or a bot
	}
	organization, slug, qualified := strings.Cut(team, "/")
	if !qualified {
		organization, slug = f.opts.Owner, team
		if now := f.known.fullName.Load(); now != nil {
			organization, _, _ = strings.Cut(*now, "/")
		}
	}
	team = organization + "/" + slug
	key := membership{fold(team), fold(login)}
	if known := f.known.members.get(key); f.limit.onGitHub(time.Now()).Sub(known.at).Abs() < roleLifetime {
		return known.member, nil
	}
	// The query finds every login and name that contains it.
	members := func(o *operation) list { return list{"Team", "members(%s, query: " + o.text(login) + ")", "login"} }
	o := newOperation("query Team")
	o.add("organization(login: %s) { team(slug: %s) { id %s } }", o.text(organization), o.text(fold(slug)), members(o).first())
	var data struct {
		Organization struct {
			Team struct {
				ID      string
				Members page[actorNode]
			}
		}
	}
	err := f.query(ctx, o, &data)
	found := &data.Organization.Team
	if all, ok := errors.AsType[problems](err); ok && !all.transient() || err == nil && found.ID == "" {
		return false, refused("the GitHub token cannot see the team %s; check the name, and use an App's token with the organization's "+
			"members: read, or a member's token with read:org (GITHUB_TOKEN can see no team)", team)
	}
	if err == nil {
		err = completeWith(ctx, f, &found.Members, found.ID, members)
	}
	if err != nil {
		return false, f.explain("read the team "+team, "members: read", err)
	}
	member := slices.ContainsFunc(found.Members.Nodes, func(a actorNode) bool { return fold(a.Login) == key.login })
	f.known.members.set(key, knownMember{member, f.limit.onGitHub(time.Now())})
	return member, nil
}
