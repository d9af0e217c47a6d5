package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// readerIdle is how long a reader's process outlasts its latest question. A
// server has many repositories, and most are idle.
const readerIdle = 2 * time.Second

// reader answers a run's many small questions about objects from one git cat-file.
type reader struct {
	mu        sync.Mutex
	process   *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
	stderr    bytes.Buffer
	idle      *time.Timer
}

// object has no id if it is missing.
type object struct {
	id, kind string
	size     int
	content  []byte
}

type question string

const (
	askInfo     question = "info"
	askContents question = "contents"
)

// ask looks objects up by any name that git knows.
func (r Repo) ask(ctx context.Context, q question, names ...string) ([]object, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var questions bytes.Buffer
	for _, name := range names {
		// A name that spans lines would be taken for two. Like an empty one, it is missing.
		if name == "" || strings.ContainsAny(name, "\r\n\x00") {
			name = "?"
		}
		fmt.Fprintln(&questions, q, name)
	}
	in := r.reader
	in.mu.Lock()
	defer in.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if in.process == nil {
		if err := in.start(r.command(context.WithoutCancel(ctx), call{args: []string{"cat-file", "--batch-command"}})); err != nil {
			return nil, err
		}
	}
	defer in.idle.Reset(readerIdle)
	process := in.process.Process
	spare := context.AfterFunc(ctx, func() { _ = process.Kill() })
	// Git answers while it is still being asked. If asking fails, so does reading.
	go func(to io.Writer) { _, _ = questions.WriteTo(to) }(in.questions)
	objects := make([]object, len(names))
	var err error
	for i := 0; i < len(objects) && err == nil; i++ {
		objects[i], err = in.next(q)
	}
	if spared := spare(); err != nil || !spared {
		return nil, cmp.Or(failure(ctx, "cat-file", in.stop(), &in.stderr), ctx.Err(), err)
	}
	return objects, nil
}

func (in *reader) start(process *exec.Cmd) error {
	in.stderr.Reset()
	process.Stderr = &in.stderr
	questions, err := process.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return unstarted(err)
	}
	in.process, in.questions, in.answers = process, questions, bufio.NewReader(answers)
	in.idle = time.AfterFunc(readerIdle, in.close)
	return nil
}

func (in *reader) next(q question) (o object, err error) {
	header, err := in.answers.ReadString('\n')
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 {
		return object{}, err
	}
	if size, err := strconv.Atoi(fields[2]); err == nil {
		o = object{id: fields[0], kind: fields[1], size: size}
	}
	if o.id != "" && q == askContents {
		content := make([]byte, o.size+len("\n"))
		_, err = io.ReadFull(in.answers, content)
		o.content = content[:o.size:o.size]
	}
	return o, err
}

func (in *reader) stop() error {
	process := in.process
	if process == nil {
		return nil
	}
	in.process = nil
	in.idle.Stop()
	_ = in.questions.Close()
	return process.Wait()
}

func (in *reader) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	_ = in.stop()
}

// Close ends the process that reads objects, which would otherwise wait a while for more.
func (r Repo) Close() { r.reader.close() }

// Read gives the content of each object, named by id or as COMMIT:PATH. One
// that is missing, or is a folder, gives nil.
func (r Repo) Read(ctx context.Context, names ...string) ([][]byte, error) {
	objects, err := r.ask(ctx, askContents, names...)
	if err != nil {
		return nil, err
	}
	contents := make([][]byte, len(names))
	for i, o := range objects {
		if o.kind != "tree" {
			contents[i] = o.content
		}
	}
	return contents, nil
}

// peel gives the id of the commit or tree that each name leads to.
func (r Repo) peel(ctx context.Context, kind string, names ...string) ([]string, error) {
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = name + "^{" + kind + "}"
	}
	objects, err := r.ask(ctx, askInfo, ids...)
	for i, o := range objects {
		if ids[i] = o.id; o.id == "" {
			return nil, absent(kind, names[i])
		}
	}
	return ids, err
}

func absent(kind, name string) error {
	return &Error{Command: "cat-file", Reason: fmt.Sprintf("there is no %s %q", kind, name)}
}

// Trees gives the tree of each commit.
func (r Repo) Trees(ctx context.Context, commits ...string) ([]string, error) {
	return r.peel(ctx, "tree", commits...)
}
