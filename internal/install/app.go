package install

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
)

// CreatedApp is a GitHub App that init has made.
type CreatedApp struct {
	Slug       string `json:"slug"`
	ClientID   string `json:"client_id"`
	KeyFile    string `json:"key_file"`
	InstallURL string `json:"install_url"`
}

// appManifest has no hook_attributes: with them GitHub insists on a webhook's URL.
type appManifest struct {
	Name        string            `json:"name"`
	URL         string            `json:"url"`
	RedirectURL string            `json:"redirect_url"`
	Public      bool              `json:"public"`
	Permissions map[string]string `json:"default_permissions"`
}

// appPermissions leave out workflows, so that nothing an agent writes can change them.
func appPermissions(cfg config.Config) map[string]string {
	permissions := map[string]string{
		"metadata": "read", "contents": "write", "issues": "write", "pull_requests": "write", "statuses": "write", "checks": "read", "actions": "write",
	}
	if len(cfg.Trigger.Teams) > 0 {
		permissions["members"] = "read"
	}
	if strings.Contains(cfg.Project.URL, "/orgs/") {
		permissions["organization_projects"] = "write"
	}
	return permissions
}

// appPage fills in each page of the flow.
type appPage struct {
	app.Checkout
	Permissions                          map[string]string
	Manifest, State, InstallURL, Failure string
}

// registration is one pass through GitHub's manifest flow.
type registration struct {
	page     appPage
	template *template.Template
	keys     string

	once    sync.Once
	done    chan struct{}
	created CreatedApp
	err     error
}

// CreateApp serves a page on loopback, tells show its address, and waits for
// GitHub to send the browser back. The App's key is saved in the folder keys.
func (s *Setup) CreateApp(ctx context.Context, keys string, show func(address string)) error {
	// GitHub gives the key once, so its place is made first. The folder may be in a repository of dotfiles.
	if err := errors.Join(os.MkdirAll(keys, 0o700), os.WriteFile(filepath.Join(keys, ".gitignore"), []byte("*\n"), 0o600)); err != nil {
		return fmt.Errorf("prepare a folder for the App's key: %w; set XDG_CONFIG_HOME to one that you can write", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	checkout, origin, start := s.options.Checkout, "http://"+listener.Addr().String(), "/"+rand.Text()
	r := &registration{page: appPage{Checkout: checkout, Permissions: appPermissions(s.config), State: rand.Text()}, keys: keys, done: make(chan struct{})}
	const longestName = 34
	name := "Andon " + checkout.Owner + " " + checkout.Repo
	manifest, err := json.Marshal(appManifest{Name: name[:min(len(name), longestName)], URL: checkout.Link(""), RedirectURL: origin + "/created", Permissions: r.page.Permissions})
	if err != nil {
		return err
	}
	r.page.Manifest = string(manifest)
	if r.template, err = template.ParseFS(templates, "templates/app.html"); err != nil {
		return err
	}
	// The first page's path is secret too, since that page holds the state.
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+start, func(w http.ResponseWriter, _ *http.Request) { r.send(w, http.StatusOK, r.page) })
	mux.HandleFunc("GET /created", r.finish)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	show(origin + start)

	select {
	case <-r.done:
	case <-ctx.Done():
	case <-time.After(time.Hour):
	}
	// This waits for a conversion that is under way, and bars a later one.
	r.once.Do(func() { r.err = errors.New("GitHub did not send the browser back; run andon init --app again") })
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = server.Shutdown(closing) // a browser keeps spare connections open
	if r.err == nil {
		s.App = &r.created
	}
	return r.err
}

func (r *registration) finish(w http.ResponseWriter, request *http.Request) {
	code, state := request.FormValue("code"), request.FormValue("state")
	if code == "" || subtle.ConstantTimeCompare([]byte(state), []byte(r.page.State)) != 1 {
		http.Error(w, "This is not the registration that andon init started. Open the address in the terminal.", http.StatusForbidden)
		return
	}
	r.once.Do(func() {
		defer close(r.done)
		if r.created, r.err = r.convert(context.WithoutCancel(request.Context()), code); r.err != nil {
			r.err = fmt.Errorf("fetch the App's key: %w; if GitHub lists the App, generate a key in its settings or delete it and run andon init --app again", r.err)
		}
	})
	if r.err != nil {
		r.send(w, http.StatusBadGateway, appPage{Failure: r.err.Error()})
		return
	}
	r.send(w, http.StatusOK, appPage{Checkout: r.page.Checkout, InstallURL: r.created.InstallURL})
}

func (r *registration) convert(ctx context.Context, code string) (CreatedApp, error) {
	made, err := r.page.ConvertManifest(ctx, code)
	if err != nil {
		return CreatedApp{}, err
	}
	// The file is new and has mode 0600, so no earlier key is lost.
	file, err := os.CreateTemp(r.keys, made.Slug+"-*.pem")
	if err != nil {
		return CreatedApp{}, err
	}
	_, err = file.WriteString(made.PrivateKey)
	return CreatedApp{Slug: made.Slug, ClientID: made.ClientID, KeyFile: file.Name(), InstallURL: made.URL + "/installations/new"}, errors.Join(err, file.Close())
}

func (r *registration) send(w http.ResponseWriter, status int, page appPage) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.WriteHeader(status)
	_ = r.template.Execute(w, page) // the browser may have gone
}
