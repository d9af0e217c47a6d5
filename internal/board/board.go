package board

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"slices"
	"sync"
)

//go:embed assets templates
var files embed.FS

// policy allows the board's own files and nothing else: nothing inline, and no framing.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type board struct {
	source    Source
	templates func() *template.Template
}

// New serves the board. It expects to be mounted at the root.
func New(source Source) http.Handler {
	b := board{source: source, templates: sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(formats()).ParseFS(files, "templates/*"))
	})}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", b.lanes)
	mux.HandleFunc("GET /item/{number}", b.item)
	mux.HandleFunc("GET /health", b.health)
	mux.HandleFunc("GET /events", b.events)
	mux.HandleFunc("GET /lamp/{tone}", b.lamp)
	mux.Handle("GET /assets/{name}", http.FileServerFS(files))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		b.missing(w, b.frame(), "There is no such page.")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// frame is what every page has around its own part.
type frame struct {
	Title string
	// Tab is the part of the navigation that the page belongs to.
	Tab string
	// Live means that the page follows changes.
	Live    bool
	Repos   []Repo
	Notices []string
	// Tower is the lamp for everything that is served.
	Tower tower
}

func (b board) frame() frame {
	f := frame{Repos: b.source.Repos(), Tab: "board", Live: true}
	for _, repo := range f.Repos {
		if repo.Notice != "" && !slices.Contains(f.Notices, repo.Notice) {
			f.Notices = append(f.Notices, repo.Notice)
		}
		for i := range repo.Items {
			f.Tower.add(repo.Items[i].Tone())
		}
	}
	return f
}

func (f frame) repo(name string) *Repo {
	if at := slices.IndexFunc(f.Repos, func(r Repo) bool { return r.Name == name }); at >= 0 {
		return &f.Repos[at]
	}
	return nil
}

type missingPage struct {
	frame
	Why string
}

func (b board) missing(w http.ResponseWriter, f frame, why string) {
	f.Title = "Not found"
	show(w, b, http.StatusNotFound, "missing.html", missingPage{f, why})
}

// show renders a page whole before it sends any, so that a fault leaves no half of one.
func show[Page lanesPage | itemPage | healthPage | missingPage](w http.ResponseWriter, b board, status int, name string, page Page) {
	var out bytes.Buffer
	if err := b.templates().ExecuteTemplate(&out, name, page); err != nil {
		http.Error(w, "The page could not be made: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w)
}
