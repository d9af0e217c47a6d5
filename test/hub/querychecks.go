package hub

import (
	"cmp"
	"fmt"
	"strings"
)

func (v *view) commit(oid string) *object {
	if oid == "" {
		return nil
	}
	return &object{"Commit", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("C", oid)
		case "oid":
			return oid
		case "statusCheckRollup":
			return v.statusRollup(oid)
		case "checkSuites":
			return connection("CheckSuite", a, v.suites(oid), v.checkSuite)
		}
		return errUnserved
	}}
}

func (v *view) statusRollup(oid string) *object {
	checks := v.rollup(oid)
	if len(checks) == 0 {
		return nil
	}
	return &object{"StatusCheckRollup", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("SCR", oid)
		case "contexts":
			return connection("StatusCheckRollupContext", a, checks, func(c Check) *object {
				if c.Run {
					return v.checkRun(oid, c)
				}
				return v.statusContext(c)
			})
		}
		return errUnserved
	}}
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func (v *view) statusContext(c Check) *object {
	if err := v.actor.mayRead("statuses"); err != nil {
		return failed(err)
	}
	return fields("StatusContext", map[string]any{
		"id": nodeID("SC", c.ID), "context": c.Name, "state": strings.ToUpper(c.State), "createdAt": c.At,
		"description": orNull(c.Description), "targetUrl": orNull(c.URL), "creator": v.author(c.By),
	})
}

// progress has the fields that runs and suites share.
func progress(prefix string, c Check) map[string]any {
	values := map[string]any{"id": nodeID(prefix, c.ID), "databaseId": int(c.ID), "status": "COMPLETED", "conclusion": strings.ToUpper(c.State)}
	if c.running() {
		values["status"], values["conclusion"] = values["conclusion"], nil
	}
	return values
}

func (v *view) checkRun(oid string, c Check) *object {
	if err := v.actor.mayRead("checks"); err != nil {
		return failed(err)
	}
	values := progress("CR", c)
	values["name"], values["title"], values["detailsUrl"] = c.Name, orNull(c.Description), orNull(c.URL)
	values["startedAt"], values["checkSuite"] = c.At, v.checkSuite(v.suite(oid, c.Workflow))
	return fields("CheckRun", values)
}

func (v *view) checkSuite(c Check) *object {
	if err := v.actor.mayRead("checks"); err != nil {
		return failed(err)
	}
	values := progress("CS", c)
	values["workflowRun"], values["app"] = nil, fields("App", map[string]any{"slug": "ci"})
	if c.Workflow != "" {
		values["workflowRun"], values["app"] = v.workflowRun(c), fields("App", map[string]any{"slug": "github-actions"})
	}
	return fields("CheckSuite", values)
}

func (v *view) workflowRun(suite Check) *object {
	if err := v.actor.mayRead("actions"); err != nil {
		return failed(err)
	}
	return fields("WorkflowRun", map[string]any{
		"databaseId": int(suite.ID),
		"event":      cmp.Or(suite.Event, "pull_request"),
		"url":        fmt.Sprintf("%s/actions/runs/%d", v.hub.webURL(), suite.ID),
		"file":       fields("WorkflowRunFile", map[string]any{"path": ".github/workflows/" + suite.Workflow}),
		"workflow": fields("Workflow", map[string]any{
			"name":         workflowName(suite.Workflow),
			"resourcePath": "/" + v.hub.fullName() + "/actions/workflows/" + suite.Workflow,
		}),
	})
}
