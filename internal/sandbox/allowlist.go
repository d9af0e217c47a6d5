package sandbox

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// publicRegistries serve packages. Code hosts and object stores are left out,
// because anyone can receive data there.
var publicRegistries = []string{
	goProxyHost, "sum.golang.org",
	"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org",
	"jsr.io", "npm.jsr.io",
	"pypi.org", "files.pythonhosted.org",
	"index.crates.io", "static.crates.io",
	"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org",
	"rubygems.org", "index.rubygems.org", "api.nuget.org", "repo.hex.pm",
}

// rule allows one host, or with a name like *.example.com those under it.
type rule struct {
	name string
	// port 0 means 80 and 443.
	port int
}

type allowlist []rule

func (s *Sandbox) allowlist(cmd Command) (allowlist, error) {
	if cmd.Offline {
		return nil, nil
	}
	var list allowlist
	for _, host := range slices.Concat(publicRegistries, s.cfg.Hosts, cmd.Hosts) {
		r, ok := parseRule(host)
		if !ok {
			return nil, fmt.Errorf("%q is not a host; in sandbox.hosts and setup.hosts write name, name:port or *.name", host)
		}
		list = append(list, r)
	}
	for _, port := range s.cfg.Ports {
		if port < 1 || port > 65535 {
			return nil, fmt.Errorf("sandbox.ports: %d is not a TCP port", port)
		}
		list = append(list, rule{name: "localhost", port: port})
	}
	for _, value := range s.parent.registries() {
		// Lists are split by commas, bars or spaces; uv writes name=URL.
		for _, field := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(",|= \t\n", r) }) {
			if u, err := url.Parse(field); err == nil && strings.Contains(u.Scheme, "http") {
				if r, ok := parseRule(u.Host); ok {
					list = append(list, r)
				}
			}
		}
	}
	return list, nil
}

func parseRule(text string) (rule, bool) {
	r := rule{name: text}
	if name, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return rule{}, false
		}
		r = rule{name: name, port: int(number)}
	}
	r.name = strings.TrimSuffix(strings.ToLower(strings.Trim(r.name, "[]")), ".")
	return r, isHostName(strings.TrimPrefix(r.name, "*."))
}

func isHostName(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.Zone() == ""
	}
	return name != "" && len(name) <= 253 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// allows says whether a host may be reached, and whether it was named in full.
func (list allowlist) allows(host rule) (allowed, exactly bool) {
	for _, r := range list {
		if r.port != host.port && (r.port != 0 || !isWebPort(host.port)) {
			continue
		}
		if r.name == host.name {
			return true, true
		}
		if suffix, ok := strings.CutPrefix(r.name, "*"); ok && strings.HasSuffix(host.name, suffix) {
			allowed = true
		}
	}
	return allowed, false
}

func isWebPort(port int) bool { return port == 80 || port == 443 }

// loopbackPorts are forwarded, since clients never ask a proxy for localhost.
func (list allowlist) loopbackPorts() []int {
	var ports []int
	for _, r := range list {
		if r.port != 0 && slices.Contains(strings.Split(loopbackNames, ","), r.name) && !slices.Contains(ports, r.port) {
			ports = append(ports, r.port)
		}
	}
	return ports
}

func (r rule) address() string { return net.JoinHostPort(r.name, strconv.Itoa(r.port)) }

// String is the entry of sandbox.hosts that would allow this host.
func (r rule) String() string {
	if isWebPort(r.port) {
		return r.name
	}
	return r.address()
}
