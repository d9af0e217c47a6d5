package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

// Role is part of forge.Forge. Where it cannot be certain, it gives the lesser role.
func (f *Forge) Role(ctx context.Context, login string) (forge.Role, error) {
	role, err := f.role(ctx, login)
	if err != nil {
		return forge.RoleNone, f.explain("read the role of "+login, err)
	}
	return role, nil
}

func (f *Forge) role(ctx context.Context, login string) (forge.Role, error) {
	if !forge.ValidName(login) {
		return forge.RoleNone, nil
	}
	told, err := call(ctx, f, func(c *sdk.Client) (*sdk.CollaboratorPermissionResult, *sdk.Response, error) {
		return c.CollaboratorPermission(f.opts.Owner, f.opts.Repo, login)
	})
	// Only the repository's administrators are told about other people.
	untold := answered(err, http.StatusForbidden) && !lacksScope(err)
	if err != nil && !untold {
		return forge.RoleNone, unlessGone(err)
	}
	var role forge.Role
	if !untold {
		if role = parseRole(string(told.Permission)); role >= forge.RoleWrite {
			return role, nil
		}
	}
	// Even they are not told of write access that a team gives to the code alone.
	proven, err := f.provenRole(ctx, login)
	if err == nil && untold && proven == forge.RoleNone {
		role, err = f.readerRole(ctx, login)
	}
	return max(role, proven), err
}

func parseRole(name string) forge.Role {
	if name == string(sdk.AccessModeOwner) {
		return forge.RoleAdmin
	}
	return forge.ParseRole(name)
}

// provenRole starts from those who can be assigned an issue. They are the
// writers, but also the members of any team that may read pull requests.
func (f *Forge) provenRole(ctx context.Context, login string) (forge.Role, error) {
	assignable, err := call(ctx, f, func(c *sdk.Client) ([]*sdk.User, *sdk.Response, error) {
		return c.GetAssignees(f.opts.Owner, f.opts.Repo)
	})
	if err != nil || !slices.ContainsFunc(assignable, func(u *sdk.User) bool { return strings.EqualFold(u.UserName, login) }) {
		return forge.RoleNone, err
	}
	repo, err := f.repository(ctx)
	if err != nil {
		return forge.RoleNone, err
	}
	if strings.EqualFold(repo.Owner.UserName, login) {
		return forge.RoleAdmin, nil
	}
	teams, err := call(ctx, f, func(c *sdk.Client) ([]*sdk.Team, *sdk.Response, error) {
		return c.GetRepoTeams(f.opts.Owner, f.opts.Repo)
	})
	if answered(err, http.StatusMethodNotAllowed) { // a person's repository has no teams
		return forge.RoleWrite, nil
	} else if err != nil {
		return forge.RoleNone, err
	}
	inOrg, err := call(ctx, f, func(c *sdk.Client) (*sdk.OrgPermissions, *sdk.Response, error) {
		return c.GetOrgPermissions(repo.Owner.UserName, login)
	})
	if err == nil && inOrg.IsOwner {
		return forge.RoleAdmin, nil
	} else if err != nil && !hidden(err) {
		return forge.RoleNone, err
	}
	return f.roleAmong(ctx, teams, login)
}

// roleAmong is write for someone assignable who is seen to be in a team that
// writes, or to be in none that only reads.
func (f *Forge) roleAmong(ctx context.Context, teams []*sdk.Team, login string) (forge.Role, error) {
	if !slices.ContainsFunc(teams, func(team *sdk.Team) bool { return !writes(team) }) {
		return forge.RoleWrite, nil
	}
	role := forge.RoleWrite
	for _, team := range teams {
		member, err := f.inTeam(ctx, team, login)
		switch {
		case err != nil && !hidden(err):
			return forge.RoleNone, err
		case member && writes(team):
			return forge.RoleWrite, nil
		case (member || err != nil) && !writes(team):
			role = forge.RoleRead
		}
	}
	return role, nil
}

func writes(team *sdk.Team) bool {
	return parseRole(string(team.Permission)) == forge.RoleAdmin || parseRole(team.UnitsMap[string(sdk.RepoUnitCode)]) >= forge.RoleWrite
}

func (f *Forge) readerRole(ctx context.Context, login string) (forge.Role, error) {
	repo, err := f.repository(ctx)
	if err != nil {
		return forge.RoleNone, err
	}
	err = f.do(ctx, func(c *sdk.Client) (err error) {
		if repo.Private {
			_, _, err = c.IsCollaborator(f.opts.Owner, f.opts.Repo, login)
		} else {
			_, _, err = c.GetUserInfo(login)
		}
		return err
	})
	if hidden(err) {
		return forge.RoleNone, nil
	}
	return forge.RoleRead, err
}

// inTeam reads the whole list: asked about one person, Gitea answers 404 both
// for someone outside the team and to someone outside its organization.
func (f *Forge) inTeam(ctx context.Context, team *sdk.Team, login string) (bool, error) {
	members, err := all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
		return c.ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{ListOptions: page})
	})
	return slices.ContainsFunc(members, func(u *sdk.User) bool { return strings.EqualFold(u.UserName, login) }), err
}

// InTeam is part of forge.Forge.
func (f *Forge) InTeam(ctx context.Context, team, login string) (bool, error) {
	organization, name, qualified := strings.Cut(team, "/")
	if !qualified {
		organization, name = f.opts.Owner, team
	}
	teams, err := all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.Team, *sdk.Response, error) {
		return c.ListOrgTeams(organization, sdk.ListTeamsOptions{ListOptions: page})
	})
	var member bool
	at := slices.IndexFunc(teams, func(t *sdk.Team) bool { return strings.EqualFold(t.Name, name) })
	if at >= 0 {
		member, err = f.inTeam(ctx, teams[at], login)
	}
	if err == nil && at < 0 || hidden(err) && !lacksScope(err) {
		err = refused("this token cannot see a team %s in %s; check the name, and use the token of an account that is in the team or owns the organization", name, organization)
	}
	return member, f.explain("read the team "+team, err)
}
