package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sync"
	"syscall"
	"time"
)

// streams connects a command's input and output through pipes. A command never
// gets the caller's own file or terminal, which it could reopen; and unlike
// os/exec, closing waits neither for input nor for a stray holder of a pipe.
type streams struct {
	theirs  [3]*os.File
	input   *os.File
	outputs []*os.File
	copying sync.WaitGroup
}

func openStreams(cmd Command) (_ *streams, err error) {
	s := &streams{}
	defer func() {
		if err != nil {
			s.close()
			err = fmt.Errorf("make a pipe: %w", err)
		}
	}()
	if s.theirs[0], s.input, err = os.Pipe(); err != nil {
		return nil, err
	}
	go func() {
		if cmd.Stdin != nil {
			_, _ = io.Copy(s.input, cmd.Stdin) // a command need not read it all
		}
		s.input.Close()
	}()
	if s.theirs[1], err = s.output(cmd.Stdout); err != nil {
		return nil, err
	}
	// One pipe for both keeps their order, and their writer needs no lock.
	if cmd.Stdout != nil && reflect.ValueOf(cmd.Stdout).Comparable() && cmd.Stdout == cmd.Stderr {
		s.theirs[2] = s.theirs[1]
	} else if s.theirs[2], err = s.output(cmd.Stderr); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *streams) output(to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if to == nil {
		to = io.Discard
	}
	s.outputs = append(s.outputs, r)
	s.copying.Go(func() {
		defer r.Close()
		if _, err := io.Copy(to, r); errors.Is(err, os.ErrDeadlineExceeded) {
			drain(to, r)
		}
	})
	return w, nil
}

// drain copies what is already in a pipe, without waiting for more.
func drain(to io.Writer, pipe *os.File) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		const largestPipe = 1 << 20
		buffer := make([]byte, 32<<10)
		for total := 0; total < largestPipe; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			_, _ = to.Write(buffer[:n])
			total += n
		}
	})
}

// close is called once the command has ended, and returns when its output has
// been delivered.
func (s *streams) close() {
	for _, f := range append(s.theirs[:], s.input) {
		f.Close()
	}
	for _, r := range s.outputs {
		_ = r.SetReadDeadline(time.Now())
	}
	s.copying.Wait()
}
