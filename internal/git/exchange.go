package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/git-lfs/pktline"
)

// Andon speaks git's protocol itself, since it knows what it expects of each
// ref. A look or a push is then one request on a connection that is already
// open, where git makes two or three on a new one. Git still makes and reads the packs.

// service is the remote's program for one direction, and the command that it serves.
type service struct{ name, command string }

var (
	uploadPack  = service{"upload-pack", "fetch"}
	receivePack = service{"receive-pack", "push"}
)

func (m *Mirror) isLocal() bool { return filepath.IsAbs(m.remote.URL) }

// exchange sends one request to the remote, and has read take in the answer.
func (m *Mirror) exchange(ctx context.Context, s service, request []byte, read func(answer) error) error {
	carry := m.overHTTP
	if m.isLocal() {
		carry = m.overPipe
	}
	return carry(ctx, s, request, func(body io.Reader) error { return s.fault(ctx, read(answerFrom(body))) })
}

// fault makes an Error of whatever cut an exchange short.
func (s service) fault(ctx context.Context, err error) error {
	if _, known := errors.AsType[*Error](err); err == nil || known {
		return err
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	return &Error{Command: s.command, Reason: err.Error()}
}

// overPipe runs the service on a repository of this machine, as a forge would.
func (m *Mirror) overPipe(ctx context.Context, s service, request []byte, read func(io.Reader) error) error {
	// A branch that the user has checked out is updated only if their files are clean.
	process := newRepo("", m.env).command(ctx, call{args: []string{
		"-c", "receive.autogc=false", "-c", "receive.advertiseAtomic=true", "-c", "receive.denyCurrentBranch=updateInstead",
		s.name, "--stateless-rpc", m.remote.URL,
	}, stdin: bytes.NewReader(request), env: []string{"GIT_PROTOCOL=" + s.protocol()}, userConfig: true})
	var stderr bytes.Buffer
	process.Stderr = &stderr
	body, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return cmp.Or(ctx.Err(), unstarted(err))
	}
	reading := read(body)
	_, _ = io.Copy(io.Discard, body)
	return cmp.Or(failure(ctx, s.command, process.Wait(), &stderr), reading)
}

// protocol is version 2, in which only the refs asked for are listed. Pushes have none.
func (s service) protocol() string {
	if s == uploadPack {
		return "version=2"
	}
	return "version=0"
}

// encode is a request of lines, with a delimiter between its sections.
func encode(lineEnd string, sections ...[]string) ([]byte, error) {
	var request bytes.Buffer
	out := pktline.NewPktline(nil, &request)
	var err error
	for i, lines := range sections {
		if i > 0 {
			err = errors.Join(err, out.WriteDelim())
		}
		for _, line := range lines {
			err = errors.Join(err, out.WritePacket([]byte(line+lineEnd)))
		}
	}
	err = errors.Join(err, out.WriteFlush())
	return request.Bytes(), err
}

// answer is what a service replies.
type answer struct{ packets *pktline.Pktline }

func answerFrom(body io.Reader) answer { return answer{pktline.NewPktline(body, nil)} }

var errCutShort = errors.New("the remote's answer was cut short")

// next is the next packet, or io.EOF at the flush that ends a list.
func (a answer) next() ([]byte, error) {
	packet, length, err := a.packets.ReadPacketWithLength()
	switch {
	case errors.Is(err, io.EOF), err == nil && length > len(packet)+len("0000"):
		return nil, errCutShort
	case err != nil:
		return nil, fmt.Errorf("read the remote's answer: %w", err)
	case length == 0:
		return nil, io.EOF
	case bytes.HasPrefix(packet, []byte("ERR ")):
		return nil, errors.New(strings.TrimSpace(string(packet[len("ERR "):])))
	}
	return packet, nil
}

// linesUntil reads up to a flush, or up to and without a line that is given.
func (a answer) linesUntil(last string) (lines []string, err error) {
	for {
		packet, err := a.next()
		line := strings.TrimSuffix(string(packet), "\n")
		switch {
		case errors.Is(err, io.EOF), err == nil && last != "" && line == last:
			return lines, nil
		case err != nil:
			return nil, err
		}
		lines = append(lines, line)
	}
}

// sideband reads the data out of packets that also carry the remote's messages.
type sideband struct {
	answer
	data []byte
	said strings.Builder
	err  error
}

func (s *sideband) Read(p []byte) (int, error) {
	const data, message = 1, 2
	for len(s.data) == 0 && s.err == nil {
		var packet []byte
		switch packet, s.err = s.next(); {
		case len(packet) == 0:
		case packet[0] == data:
			s.data = packet[1:]
		case packet[0] == message:
			s.said.Write(packet[1:])
		default:
			s.err = errors.New(strings.TrimSpace(s.said.String() + string(packet[1:])))
		}
	}
	if len(s.data) == 0 {
		return 0, s.err
	}
	n := copy(p, s.data)
	s.data = s.data[n:]
	return n, nil
}
