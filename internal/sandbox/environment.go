package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// variables is an environment, by name.
type variables map[string]string

func parseVariables(environ []string) variables {
	v := variables{}
	v.add(environ)
	return v
}

func (v variables) add(environ []string) {
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok {
			v[name] = value
		}
	}
}

func (v variables) take(from variables, names []string) {
	for _, name := range names {
		if value, ok := from[name]; ok {
			v[name] = value
		}
	}
}

func (v variables) list() []string {
	list := make([]string, 0, len(v))
	for _, name := range slices.Sorted(maps.Keys(v)) {
		list = append(list, name+"="+v[name])
	}
	return list
}

// path is PATH without its relative entries, which would find the checkout's
// programs ahead of the system's.
func (v variables) path() []string {
	var dirs []string
	for _, dir := range filepath.SplitList(v["PATH"]) {
		if dir = filepath.Clean(dir); filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// The allowlist. Nothing on it is meant to hold a secret.
var (
	settingVariables = []string{
		"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "CI", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CC", "CXX",
		"GOROOT", "GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "CGO_ENABLED", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE",
		"JAVA_HOME", "PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "PIP_TRUSTED_HOST", "UV_NATIVE_TLS", "COREPACK_INTEGRITY_KEYS",
	}
	// registryVariables hold URLs, which may be reached.
	registryVariables = []string{
		"GOPROXY", "GOSUMDB",
		"npm_config_registry", "NPM_CONFIG_REGISTRY", "pnpm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY",
		"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
	}
	// certificateVariables hold paths, which may be read.
	certificateVariables = []string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
		"GIT_SSL_CAINFO", "PIP_CERT", "CARGO_HTTP_CAINFO", "npm_config_cafile", "NPM_CONFIG_CAFILE",
	}
	// userVariables lead to the user's own files and network, so only an
	// unconfined command gets them.
	userVariables = []string{
		"HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "DEVELOPER_DIR", "SDKROOT",
		"GOPATH", "GOCACHE", "GOMODCACHE", "CARGO_HOME", "npm_config_cache", "YARN_CACHE_FOLDER", "PIP_CACHE_DIR", "UV_CACHE_DIR",
		"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy",
	}
)

const loopbackNames = "localhost,127.0.0.1,::1"

// registries are the parent's registry variables, less any credentials in them.
func (v variables) registries() variables {
	userinfo := regexp.MustCompile(`://[^/\s]*@`)
	found := variables{}
	for name, value := range v {
		cargo := strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX")
		if cargo || slices.Contains(registryVariables, name) {
			found[name] = userinfo.ReplaceAllString(value, "://")
		}
	}
	return found
}

// Tools is where setup installs programs for this checkout, outside it. Its
// bin and venv/bin lead every command's PATH, and $ANDON_TOOLS names it. Each
// checkout has its own, because a virtual environment points at its sources.
func (p Place) Tools() string {
	if p.Cache == "" {
		return ""
	}
	dir, _ := filepath.Abs(p.Dir)
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(p.Cache, "tools-"+hex.EncodeToString(sum[:6]))
}

// environment is what a command gets with or without the sandbox.
func (s *Sandbox) environment(place Place, path []string) variables {
	// Bytecode would otherwise end up in the agent's commit.
	env := variables{"LANG": "C.UTF-8", "TERM": "dumb", "PYTHONDONTWRITEBYTECODE": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "npm_config_update_notifier": "false"}
	env.take(s.parent, settingVariables)
	env.take(s.parent, certificateVariables)
	maps.Copy(env, s.parent.registries())
	if tools := place.Tools(); tools != "" {
		venv := filepath.Join(tools, "venv")
		path = append([]string{filepath.Join(venv, "bin"), filepath.Join(tools, "bin")}, path...)
		env["ANDON_TOOLS"], env["UV_PROJECT_ENVIRONMENT"] = tools, venv
		if exists(venv) {
			env["VIRTUAL_ENV"] = venv
		}
	}
	env["PATH"] = strings.Join(path, ":")
	return env
}

// finish adds what was asked for by name, which overrides the rest.
func (s *Sandbox) finish(env variables, cmd Command, modelURL string) []string {
	env.take(s.parent, s.cfg.Env)
	env.add(cmd.Env)
	if cmd.Model != nil {
		env[cmd.ModelURLVar] = modelURL
	}
	return env.list()
}

// Machine is the part of an environment that lets a program outside the sandbox
// find its files and the network: paths, version managers, proxies and certificates.
func Machine(environ []string) []string { return parseVariables(environ).machine().list() }

func (v variables) machine() variables {
	env := variables{}
	env.take(v, slices.Concat([]string{"PATH", "LD_LIBRARY_PATH", "NO_PROXY", "no_proxy"}, userVariables, certificateVariables))
	for _, manager := range managers {
		env.take(v, []string{manager.variable})
	}
	return env
}

func (s *Sandbox) unconfinedEnvironment(cmd Command, modelURL string) []string {
	env := s.parent.machine()
	maps.Copy(env, s.environment(cmd.Place, s.parent.path()))
	env["NO_PROXY"] = strings.TrimSuffix(loopbackNames+","+s.parent.either("NO_PROXY"), ",")
	env["no_proxy"] = env["NO_PROXY"]
	return s.finish(env, cmd, modelURL)
}

func (s *Sandbox) confinedEnvironment(cmd Command, proxyURL, modelURL string) []string {
	env := s.environment(cmd.Place, s.toolchains().path)
	maps.Copy(env, s.toolchains().env)
	env["HOME"], env["USER"], env["LOGNAME"], env["TMPDIR"] = privateHome, userName, userName, "/tmp"
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"} {
		env[name] = proxyURL
	}
	env["NO_PROXY"], env["no_proxy"] = loopbackNames, loopbackNames
	env["GOPROXY"] = relayedGoProxy(env["GOPROXY"])
	// Go's module cache is read-only by default, and could not be removed.
	env["GOFLAGS"] = strings.TrimSpace(env["GOFLAGS"] + " -modcacherw")
	if _, ok := env["MISE_DATA_DIR"]; ok {
		env["MISE_TRUSTED_CONFIG_PATHS"] = cmd.Dir
	}
	if cmd.Cache != "" {
		for name, dir := range map[string]string{
			"GOPATH": "go", "GOMODCACHE": "go/pkg/mod", "GOCACHE": "go-build",
			"npm_config_cache": "npm", "pnpm_config_store_dir": "pnpm", "YARN_GLOBAL_FOLDER": "yarn", "COREPACK_HOME": "corepack",
			"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "CARGO_HOME": "cargo", "XDG_CACHE_HOME": "xdg",
		} {
			env[name] = filepath.Join(cmd.Cache, dir)
		}
		// Hard links cannot cross from the cache's mount to the checkout's.
		env["UV_LINK_MODE"] = "copy"
	}
	return s.finish(env, cmd, modelURL)
}

// either reads a variable that may be spelled in upper or lower case.
func (v variables) either(upper string) string {
	if value := v[upper]; value != "" {
		return value
	}
	return v[strings.ToLower(upper)]
}
