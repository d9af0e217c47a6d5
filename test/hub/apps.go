package hub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// TokenLife is how long a minted token lasts, on the simulator's clock.
const TokenLife = time.Hour

type appsState struct {
	all           []*App
	installations []*Installation
	archived      []string
	minted        []Minted
}

// App is a GitHub App. Its tokens act as Slug[bot].
type App struct {
	ID             int64
	Slug, ClientID string
	// PrivateKey is in PEM, as GitHub hands it out. It is empty after RegisterApp.
	PrivateKey string

	hub         *Hub
	key         *rsa.PublicKey
	permissions Permissions
}

// Installation is an App on some of one owner's repositories.
type Installation struct {
	ID int64

	app       *App
	repos     []string
	suspended bool
}

// Minted is a token that an App asked for.
type Minted struct {
	Token string
	// Repos are the full names of the repositories that it reaches.
	Repos   []string
	Expires time.Time

	from *Installation
}

// AddApp registers an App with a new key. It is installed nowhere.
func (h *Hub) AddApp(slug string, permissions Permissions) *App {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.addApp(slug, permissions)
}

func (h *Hub) addApp(slug string, permissions Permissions) *App {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // only a bad size fails
	}
	app := h.registerApp(slug, &key.PublicKey, permissions)
	app.PrivateKey = string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	return app
}

// RegisterApp is AddApp for a key that the caller holds.
func (h *Hub) RegisterApp(slug string, key *rsa.PublicKey, permissions Permissions) *App {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.registerApp(slug, key, permissions)
}

func (h *Hub) registerApp(slug string, key *rsa.PublicKey, permissions Permissions) *App {
	app := &App{ID: h.nextID(), Slug: slug, ClientID: "Iv23li" + rand.Text()[:14], hub: h, key: key, permissions: permissions}
	h.apps.all = append(h.apps.all, app)
	return app
}

// Install installs the App on repositories of one owner, given by full name, or
// with none on the simulator's own. Any other is listed, and has no content.
func (a *App) Install(repos ...string) *Installation {
	h := a.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(repos) == 0 {
		repos = []string{h.fullName()}
	}
	installation := &Installation{ID: h.nextID(), app: a, repos: repos}
	h.apps.installations = append(h.apps.installations, installation)
	return installation
}

// Suspend stops the installation's tokens, old and new.
func (i *Installation) Suspend() {
	i.app.hub.mu.Lock()
	defer i.app.hub.mu.Unlock()
	i.suspended = true
}

func (i *Installation) owner() string {
	owner, _, _ := strings.Cut(i.repos[0], "/")
	return owner
}

// Archive marks a repository as archived in the installations' lists.
func (h *Hub) Archive(fullName string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.apps.archived = append(h.apps.archived, fullName)
}

// Minted lists the tokens that Apps have asked for, oldest first.
func (h *Hub) Minted() []Minted {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.apps.minted)
}

// authenticateApp checks a JWT as GitHub does. It reaches no repository.
func (h *Hub) authenticateApp(token string) (actor, bool) {
	var claims jwt.RegisteredClaims
	var app *App
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) {
		for _, app = range h.apps.all {
			if claims.Issuer == app.ClientID || claims.Issuer == strconv.FormatInt(app.ID, 10) {
				return app.key, nil
			}
		}
		return nil, fmt.Errorf("no App is called %q", claims.Issuer)
	}, jwt.WithValidMethods([]string{"RS256"}), jwt.WithTimeFunc(h.Now), jwt.WithIssuedAt(), jwt.WithExpirationRequired())
	if err != nil || claims.IssuedAt == nil || claims.ExpiresAt.Sub(h.Now()) > 10*time.Minute {
		return actor{}, false
	}
	return actor{account: h.account(app.Slug + "[bot]"), permissions: Permissions{}, app: app}, true
}
