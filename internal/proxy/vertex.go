package proxy

import (
	"cmp"
	"errors"
	"log/slog"
	"net/url"
	"regexp"
	"strings"

	"cloud.google.com/go/auth/credentials"
)

const varVertexProject = "ANTHROPIC_VERTEX_PROJECT_ID"

func (p *Provider) vertex(env environment) error {
	p.URLVariable, p.KeyVariable, p.api = "ANTHROPIC_VERTEX_BASE_URL", VarAuthToken, messagesAPI()
	project := cmp.Or(env[varVertexProject], env["GOOGLE_CLOUD_PROJECT"], env["GCLOUD_PROJECT"])
	if project == "" {
		return errors.New("the vertex provider needs a project; set " + varVertexProject)
	}
	// Claude Code's own default, us-east5, lacks the newer models. Each model may have a region of its own.
	regions := append(env.matching("VERTEX_REGION_"), "CLOUD_ML_REGION="+cmp.Or(env["CLOUD_ML_REGION"], "global"))
	bases := map[string]*url.URL{}
	for _, setting := range regions {
		name, region, _ := strings.Cut(setting, "=")
		err := checkLabel(name, region)
		if err == nil {
			bases[region], err = env.url(p.URLVariable, vertexURL(region))
		}
		if err != nil {
			return err
		}
	}
	p.route = vertexRoute(project, bases)
	p.settings = append(append(regions, env.matching(aliasPrefix)...), google.use+"=1", google.skipAuth+"=1", varVertexProject+"="+project)
	if p.viaGateway(env, &google) {
		return nil
	}

	p.credential = credential{
		source: "Google Cloud credentials",
		remedy: "log in again (in a workflow with google-github-actions/auth, elsewhere with `gcloud auth application-default login`), or set GOOGLE_APPLICATION_CREDENTIALS",
	}
	account, err := credentials.DetectDefault(&credentials.DetectOptions{
		Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}, Client: p.proxy.client(), Logger: slog.New(slog.DiscardHandler),
		CredentialsFile: env["GOOGLE_APPLICATION_CREDENTIALS"], //nolint:staticcheck // The risk is a stranger's file, and this is the operator's.
	})
	if err != nil {
		return p.noLogin(err)
	}
	p.credential.sign = bearing(account)
	return nil
}

func vertexURL(region string) string {
	switch region {
	case "global":
		return "https://aiplatform.googleapis.com/v1"
	case "us", "eu":
		return "https://aiplatform." + region + ".rep.googleapis.com/v1"
	}
	return "https://" + region + "-aiplatform.googleapis.com/v1"
}

// vertexRoute keeps to the project and the regions that the environment names.
func vertexRoute(project string, bases map[string]*url.URL) func(*url.URL) (route, bool) {
	pattern := regexp.MustCompile(`^/projects/` + regexp.QuoteMeta(project) + `/locations/([\w-]+)/publishers/anthropic/models/([\w@.-]+):(?:rawPredict|streamRawPredict)$`)
	return func(asked *url.URL) (route, bool) {
		match := pattern.FindStringSubmatch(asked.Path)
		if match == nil || bases[match[1]] == nil {
			return route{}, false
		}
		region, model := match[1], match[2]
		return route{url: bases[region].JoinPath(asked.Path), model: model, billed: model != "count-tokens", regional: region != "global"}, true
	}
}
