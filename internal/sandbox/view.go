package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	privateHome = "/home/sandbox"
	userName    = "sandbox"
)

var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"}

// etcPatterns is an allowlist because a command started by root owns root's
// files: modes would not keep it from shadow, host keys or a registry token.
var etcPatterns = []string{
	"alternatives", "ld.so.cache", "ld-musl-*", "localtime", "timezone", "os-release", "debian_version",
	"protocols", "services", "mime.types", "fonts", "java", "java-*", "maven/m2.conf", "maven/logging", "php",
	"ssl/certs", "ssl/cert.pem", "ssl/ca-bundle.pem", "ssl/openssl.cnf", "ca-certificates/extracted", "crypto-policies",
	"pki/ca-trust/extracted", "pki/tls/cert.pem", "pki/tls/certs/ca-bundle.crt", "pki/tls/openssl.cnf",
}

// credentialFiles are where package managers keep tokens inside an installation.
var credentialFiles = []string{"etc/npmrc", "local/etc/npmrc", "pip.conf", ".condarc", "versions/*/pip.conf", "node/*/etc/npmrc"}

type mountKind int

const (
	readable mountKind = iota + 1
	writable
	scratch // private, empty and writable
	devices // a minimal /dev
	hidden  // an empty folder over part of a readable one
	link
	file
)

type mount struct {
	kind mountKind
	// text is a link's target or a file's contents.
	text string
}

// view is the file system that one command sees. Everything keeps its path on
// the host, so that paths in scripts, caches and output mean the same thing.
type view struct {
	mounts map[string]mount
	// untrusted folders were written by earlier commands. A link in one is
	// never followed, or a command could choose what the next one sees.
	untrusted []string
}

func (s *Sandbox) view(cmd Command, program string) *view {
	v := &view{mounts: map[string]mount{privateHome: {kind: scratch}, "/tmp": {kind: scratch}, "/var/tmp": {kind: scratch}}}
	dir, cache := v.follow(cmd.Dir), v.follow(cmd.Cache)
	v.untrusted = []string{dir, cache}

	v.show(systemFolders...)
	v.show(s.toolchains().read...)
	if v.follow(program) != "" {
		v.show(s.toolchains().needs(program)...)
	}
	v.hideSecrets(s.parent)
	for _, pattern := range etcPatterns {
		v.show(glob("/etc", pattern)...)
	}
	for _, name := range certificateVariables {
		v.show(filepath.SplitList(s.parent[name])...)
	}
	for _, path := range s.cfg.Read {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(s.parent["HOME"], rest)
		}
		v.show(path)
	}
	v.show(cmd.Read...)
	v.withhold(s.secretPaths)

	if cache != "" {
		v.mounts[cache] = mount{kind: writable}
	}
	if dir != "" {
		v.mounts[dir] = mount{kind: writable}
		if cmd.ReadOnly {
			v.mounts[dir] = mount{kind: readable}
		}
	}
	v.addFiles(s.parent, cmd)
	v.ownDevices()
	return v
}

// ownDevices shows none of the host's. A folder in /dev/shm is no device, and TMPDIR may be one.
func (v *view) ownDevices() {
	maps.DeleteFunc(v.mounts, func(path string, _ mount) bool {
		return within(path, "/dev") && !strings.HasPrefix(path, "/dev/shm/")
	})
	v.mounts["/dev"] = mount{kind: devices}
}

// show makes host paths readable. Missing and relative ones are skipped.
func (v *view) show(paths ...string) {
	for _, path := range paths {
		if resolved := v.follow(path); resolved != "" && !v.shown(resolved) {
			v.mounts[resolved] = mount{kind: readable}
		}
	}
}

// follow resolves path and copies each link on the way into the view. It gives
// "" for a path that is missing or that enters an untrusted folder.
func (v *view) follow(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	const maxLinks = 40 // as in Linux
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil || withinAny(next, v.untrusted) {
			return ""
		}
		if info.Mode()&os.ModeSymlink == 0 {
			at = next
			continue
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > maxLinks {
			return ""
		}
		v.mounts[next] = mount{kind: link, text: target}
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return at
}

// shown reports whether the nearest mount at or above path is a host folder.
func (v *view) shown(path string) bool {
	for ; ; path = filepath.Dir(path) {
		if m, ok := v.mounts[path]; ok {
			return m.kind == readable || m.kind == writable
		}
		if path == "/" {
			return false
		}
	}
}

// hideSecrets covers what system folders and toolchains should not carry in
// with them, such as a project in a container's /usr/src/app.
func (v *view) hideSecrets(parent variables) {
	for _, root := range slices.Collect(maps.Keys(v.mounts)) {
		if v.mounts[root].kind != readable {
			continue
		}
		for _, pattern := range credentialFiles {
			for _, path := range glob(root, pattern) {
				if path = realPath(path); path != "" && v.shown(path) {
					v.mounts[path] = mount{kind: file}
				}
			}
		}
	}
	for _, dir := range append(privateFolders(parent), "/usr/src", "/usr/local/src") {
		// A system account's HOME can be /usr/sbin or /bin.
		system := dir == "/usr" || dir == "/usr/local" || strings.HasSuffix(dir, "bin")
		if !system && realPath(dir) == dir && v.shown(dir) {
			v.mounts[dir] = mount{kind: hidden}
		}
	}
}

// withhold takes paths out of the view, however they came into it.
func (v *view) withhold(paths []string) {
	for _, path := range paths {
		path = realPath(path)
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		maps.DeleteFunc(v.mounts, func(shown string, m mount) bool { return m.kind != scratch && within(shown, path) })
		switch {
		case !v.shown(path):
		case info.IsDir():
			v.mounts[path] = mount{kind: hidden}
		default:
			v.mounts[path] = mount{kind: file}
		}
	}
}

// addFiles writes the few files that programs expect and the host's must not be.
func (v *view) addFiles(parent variables, cmd Command) {
	uid, gid := identity()
	files := map[string]string{
		"/etc/passwd":        fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", userName, uid, gid, privateHome),
		"/etc/group":         fmt.Sprintf("%s:x:%d:\n", userName, gid),
		"/etc/hosts":         "127.0.0.1 localhost " + userName + "\n::1 localhost\n",
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
	}
	if cmd.Cache != "" {
		// Older pnpm reads only npm's variables, about which npm would warn, and
		// left to itself it puts its store in the checkout.
		files[privateHome+"/.config/pnpm/rc"] = "store-dir=" + filepath.Join(cmd.Cache, "pnpm") + "\n"
	}
	if versions, err := os.ReadFile(filepath.Join(realPath(parent["HOME"]), "/.tool-versions")); err == nil && len(versions) <= pipeCapacity {
		files[privateHome+"/.tool-versions"] = string(versions)
	}
	for path, text := range files {
		if !v.shown(path) && v.mounts[path].kind == 0 {
			v.mounts[path] = mount{kind: file, text: text}
		}
	}
}

// identity is who commands seem to be. Root passes as an ordinary user, since
// tar and npm try to chown as root, and other programs refuse to start.
func identity() (uid, gid int) {
	if os.Getuid() == 0 {
		return 1000, 1000
	}
	return os.Getuid(), os.Getgid()
}

// arguments are bubblewrap's for this view. feed turns text into the number of
// a descriptor that bubblewrap can read it from.
func (v *view) arguments(feed func(text string) string) []string {
	var args, last []string
	// In this order a folder comes before what is in it.
	for _, path := range slices.Sorted(maps.Keys(v.mounts)) {
		covered := path != "/" && v.shown(filepath.Dir(path))
		switch m := v.mounts[path]; {
		case m.kind == writable:
			args = append(args, "--bind", path, path)
		case m.kind == readable && (!covered || slices.Contains(v.untrusted, path)):
			args = append(args, "--ro-bind", path, path)
		case m.kind == scratch:
			args = append(args, "--tmpfs", path)
		case m.kind == devices:
			args = append(args, "--dev", path)
		case m.kind == hidden:
			args, last = append(args, "--tmpfs", path), append(last, "--remount-ro", path)
		case m.kind == link && !covered:
			args = append(args, "--symlink", m.text, path)
		case m.kind == file && covered:
			args = append(args, "--ro-bind-data", feed(m.text), path)
		case m.kind == file:
			args = append(args, "--file", feed(m.text), path)
		}
	}
	return append(args, last...)
}
