package hub

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
)

const conversionsPath = "/app-manifests/"

type manifestsState struct {
	// pending are the Apps whose codes have not been converted yet.
	pending map[string]pendingApp
}

type pendingApp struct {
	app     *App
	expires time.Time
}

func manifestsFeature() feature {
	return feature{routes: []restRoute{{"POST " + conversionsPath + "{code}/conversions", http.StatusCreated, (*Hub).convertManifest}}}
}

// SubmitManifest is a person's browser posting a manifest to an address on the
// website, and their confirming it. It gives the App, and where the browser is sent next.
func (h *Hub) SubmitManifest(address, manifest string) (*App, string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	page, query, _ := strings.Cut(address, "?")
	if page != h.URL+"/settings/apps/new" && page != h.URL+"/organizations/"+h.owner+"/settings/apps/new" {
		return nil, "", fmt.Errorf("%s is not where an App is registered", page)
	}
	var in struct {
		Name, URL, Description string
		Public                 bool
		RedirectURL            string                `json:"redirect_url"`
		Hook                   *struct{ URL string } `json:"hook_attributes"`
		Events                 []string              `json:"default_events"`
		Permissions            map[string]string     `json:"default_permissions"`
	}
	if err := (restRequest{body: []byte(manifest)}).decode(&in); err != nil {
		return nil, "", err
	}
	const longestName = 34
	if in.URL == "" || in.Hook != nil && in.Hook.URL == "" || in.Hook == nil && len(in.Events) > 0 || len(in.Name) > longestName {
		return nil, "", errors.New("invalid GitHub App configuration")
	}
	permissions, known := Permissions{}, h.appPermissionsSchema()
	for name, level := range in.Permissions {
		if known.Properties[name] == nil || known.Properties[name].Value.VisitJSON(level) != nil {
			return nil, "", fmt.Errorf("an App cannot have the permission %s: %s", name, level)
		}
		permissions[strings.ReplaceAll(name, "_", "-")] = level
	}
	back, err := url.ParseQuery(query)
	if err != nil {
		return nil, "", err
	}
	app, code := h.addApp(strings.ToLower(strings.Join(strings.Fields(in.Name), "-")), permissions), rand.Text()
	if h.manifests.pending == nil {
		h.manifests.pending = map[string]pendingApp{}
	}
	h.manifests.pending[code] = pendingApp{app, h.Now().Add(time.Hour)}
	h.tokens[""] = actor{account: &account{}, permissions: Permissions{}} // the conversion comes with no token
	return app, in.RedirectURL + "?" + url.Values{"code": {code}, "state": back["state"]}.Encode(), nil
}

// appPermissionsSchema is GitHub's own list of what an App may ask for.
func (h *Hub) appPermissionsSchema() *openapi3.Schema {
	mint := h.schemas.rest.Paths.Value("/app/installations/{installation_id}/access_tokens").Post
	return mint.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties["permissions"].Value
}

// convertManifest needs no token: the code is one, and works once.
func (h *Hub) convertManifest(r restRequest) (json.RawMessage, error) {
	pending, ok := h.manifests.pending[r.PathValue("code")]
	delete(h.manifests.pending, r.PathValue("code"))
	if len(h.manifests.pending) == 0 {
		delete(h.tokens, "")
	}
	if !ok || h.Now().After(pending.expires) {
		return nil, notFound()
	}
	var reply map[string]json.RawMessage
	if err := json.Unmarshal(marshal(h.appJSON(pending.app)), &reply); err != nil {
		return nil, err
	}
	reply["pem"], reply["client_secret"], reply["webhook_secret"] = marshal(pending.app.PrivateKey), marshal(rand.Text()), marshal(nil)
	return marshal(reply), nil
}
