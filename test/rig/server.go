package rig

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// WebhookSecret is what deliveries are signed with.
const WebhookSecret = "a-secret-for-webhooks"

// Endpoint is the address of a running server.
type Endpoint string

// Signature is the HMAC of a body, in hex.
func Signature(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

// Deliver sends a webhook as GitHub does.
func (e Endpoint) Deliver(client *http.Client, name string, payload []byte) error {
	post, err := http.NewRequest(http.MethodPost, string(e)+"/webhook", bytes.NewReader(payload))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("X-GitHub-Event", name)
	post.Header.Set("X-Hub-Signature-256", "sha256="+Signature(WebhookSecret, payload))
	_, err = bodyOf(client.Do(post))
	return err
}

// Forward delivers every event that the simulator has raised since the last call.
func (e Endpoint) Forward(site *GitHub) (err error) {
	for _, event := range site.Hub.Events() {
		err = errors.Join(err, e.Deliver(http.DefaultClient, event.Name, event.Payload))
	}
	return err
}

// Metric is the sum of a metric's series that have all the labels, each written as name="value".
func (e Endpoint) Metric(name string, labels ...string) (sum float64, err error) {
	page, err := bodyOf(http.Get(string(e) + "/metrics"))
	for _, series := range regexp.MustCompile(`(?m)^`+name+`(\{.*\})? (\S+)$`).FindAllStringSubmatch(page, -1) {
		value, _ := strconv.ParseFloat(series[2], 64)
		for _, label := range labels {
			if !strings.Contains(series[1], label) {
				value = 0
			}
		}
		sum += value
	}
	return sum, err
}

func bodyOf(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// Server is a running `andon serve`.
type Server struct {
	Endpoint
	Cmd *exec.Cmd

	ended chan struct{}
	mu    sync.Mutex
	log   strings.Builder
}

// Serve starts the program on a free loopback port, and returns once it listens.
func Serve(program string, env []string, args ...string) (*Server, error) {
	s := &Server{Cmd: exec.Command(program, append([]string{"serve", "--listen=127.0.0.1:0"}, args...)...), ended: make(chan struct{})}
	s.Cmd.Env, s.Cmd.Dir = env, os.TempDir()
	stderr, err := s.Cmd.StderrPipe()
	if err == nil {
		err = s.Cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	listening := make(chan string, 1)
	go func() {
		defer close(s.ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			s.mu.Lock()
			s.log.WriteString(lines.Text() + "\n")
			s.mu.Unlock()
			if _, rest, ok := strings.Cut(lines.Text(), " msg=serving board="); ok {
				listening <- strings.Fields(rest)[0]
			}
		}
		_ = s.Cmd.Wait()
	}()
	select {
	case url := <-listening:
		s.Endpoint = Endpoint(url)
		return s, nil
	case <-s.ended:
		return nil, fmt.Errorf("%s: %s", s.Cmd.ProcessState, s.Log())
	}
}

// Log is what the server has written so far.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// End signals the server, waits for it, and gives its exit code.
func (s *Server) End(signal os.Signal) int {
	_ = s.Cmd.Process.Signal(signal)
	<-s.ended
	return s.Cmd.ProcessState.ExitCode()
}
