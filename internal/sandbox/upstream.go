package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// upstream reaches allowed hosts as Andon itself would: through its proxy, if
// it has one, whose address and password the command never learns.
type upstream struct {
	allowed  allowlist
	proxyFor func(*url.URL) (*url.URL, error)
	// transport is made on first use, as most commands fetch nothing.
	transport func() *http.Transport
	close     func()
}

func newUpstream(parent variables, allowed allowlist) *upstream {
	proxies := httpproxy.Config{HTTPProxy: parent.either("HTTP_PROXY"), HTTPSProxy: parent.either("HTTPS_PROXY"), NoProxy: parent.either("NO_PROXY")}
	u := &upstream{allowed: allowed, proxyFor: proxies.ProxyFunc()}
	transport := &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return u.proxyFor(r.URL) },
		DialContext:         u.dial,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 16,
	}
	u.close = transport.CloseIdleConnections
	u.transport = sync.OnceValue(func() *http.Transport {
		transport.TLSClientConfig = &tls.Config{RootCAs: authorities(parent["SSL_CERT_FILE"])}
		return transport
	})
	return u
}

// authorities is the system's certificates and those in a file. Nil means the
// system's alone.
func authorities(file string) *x509.CertPool {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(pem)
	return pool
}

func (u *upstream) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second}
	host, _ := parseRule(address)
	allowed, exactly := u.allowed.allows(host)
	if allowed {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			to, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return reachable(to.Addr().Unmap(), exactly)
		}
	}
	return dialer.DialContext(ctx, network, address)
}

// reachable judges the address that an allowed name turned out to have.
func reachable(to netip.Addr, namedInFull bool) error {
	switch {
	case !namedInFull && !to.IsGlobalUnicast():
		// Under a wildcard, a stranger may choose what a name resolves to.
		return errors.New("a wildcard does not allow loopback or link-local addresses")
	case to.IsLinkLocalUnicast(), netip.MustParsePrefix("fd00:ec2::/32").Contains(to), netip.MustParsePrefix("fd20:ce::/32").Contains(to):
		return errors.New("this is where a cloud hands out the machine's credentials, which no command may have")
	}
	return nil
}

// connect opens a stream to address.
func (u *upstream) connect(ctx context.Context, address string) (net.Conn, error) {
	proxy, err := u.proxyFor(&url.URL{Scheme: "https", Host: address})
	if err != nil {
		return nil, errors.New("HTTPS_PROXY is not a URL")
	}
	if proxy == nil {
		return u.dial(ctx, "tcp", address)
	}
	conn, err := u.dialProxy(ctx, proxy)
	if err != nil {
		return nil, fmt.Errorf("reach HTTPS_PROXY: %w", err)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := requestTunnel(conn, proxy.User, address); err != nil {
		conn.Close()
		return nil, fmt.Errorf("reach %s through HTTPS_PROXY: %w", address, err)
	}
	return conn, nil
}

func (u *upstream) dialProxy(ctx context.Context, proxy *url.URL) (net.Conn, error) {
	switch proxy.Scheme {
	case "http":
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "80")))
	case "https":
		dialer := tls.Dialer{Config: u.transport().TLSClientConfig}
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443")))
	default:
		return nil, fmt.Errorf("%s proxies are not supported", proxy.Scheme)
	}
}

func requestTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteAtATime{conn}), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// byteAtATime keeps a buffer from swallowing the first bytes of a tunnel.
type byteAtATime struct{ conn net.Conn }

func (r byteAtATime) Read(p []byte) (int, error) { return r.conn.Read(p[:1]) }
