package cli

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/text"
)

// maxLog is how much of one file is shown.
const maxLog = 64 << 20

// logs is what was kept of one issue, oldest first.
type logs struct {
	Events      []line.AuditEvent `json:"events"`
	Transcripts []transcript      `json:"transcripts"`
}

type transcript struct {
	At   time.Time `json:"at"`
	Name string    `json:"name"`
	Text string    `json:"text"`
}

func (p *program) logsCommand() *cobra.Command {
	var from string
	var prompts bool
	cmd := p.onIssue("logs N", "Show what an issue's runs, agents and checks did on this machine", func(ctx context.Context, issue int, _ []string) error {
		found, err := p.readLogs(os.DirFS(stage.LogDir(p.app.Dir, issue)), strconv.Itoa(issue), issue, prompts)
		if err == nil && found.empty() {
			if _, err = p.app.Status(ctx, line.Request{Issue: issue}); err == nil {
				fmt.Fprintf(p.stderr, "andon: nothing has run for #%d on this machine; to read a workflow's logs, download its artifact and add --from FOLDER\n", issue)
			}
		}
		if err != nil {
			return err
		}
		return p.printLogs(found)
	})
	cmd.Flags().StringVar(&from, "from", "", "read a workflow's downloaded artifact: a `folder` or a .zip")
	cmd.Flags().BoolVar(&prompts, "prompts", false, "also show all that each agent was told")
	here := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if from == "" {
			return here(cmd, args)
		}
		issue, err := issueNumber(args[0])
		if err != nil {
			return err
		}
		found, err := p.readArtifact(from, issue, prompts)
		if err == nil && found.empty() {
			err = fmt.Errorf("%s has no logs of #%d; they are in a folder named %[2]d", from, issue)
		}
		if err != nil {
			return app.Usage(err)
		}
		return p.printLogs(found)
	}
	return cmd
}

func (l logs) empty() bool { return len(l.Events)+len(l.Transcripts) == 0 }

func (p *program) readArtifact(from string, issue int, prompts bool) (logs, error) {
	info, err := os.Stat(from)
	if err != nil {
		return logs{}, fmt.Errorf("%w; check the path", err)
	}
	if info.IsDir() {
		folder, err := filepath.Abs(from)
		if err != nil {
			return logs{}, err
		}
		return p.readLogs(os.DirFS(folder), filepath.Base(folder), issue, prompts)
	}
	archive, err := zip.OpenReader(from)
	if err != nil {
		return logs{}, fmt.Errorf("read %s: %w; give the artifact's folder or .zip", from, err)
	}
	defer archive.Close()
	return p.readLogs(archive, "", issue, prompts)
}

// readLogs reads every folder that is named after the issue, so the artifacts
// of many runs can lie side by side. top is the name of the outermost.
func (p *program) readLogs(files fs.FS, top string, issue int, prompts bool) (logs, error) {
	found := logs{Events: []line.AuditEvent{}, Transcripts: []transcript{}}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path.Base(path.Dir(path.Join(top, name))) != strconv.Itoa(issue) {
			return err
		}
		stamp, what, _ := strings.Cut(entry.Name(), "_")
		at, err := time.Parse(stage.LogTime, stamp)
		if err != nil {
			return nil //nolint:nilerr // It is not a log.
		}
		if what = strings.TrimSuffix(what, ".log"); !prompts && strings.HasSuffix(what, stage.PromptSuffix) {
			return nil
		}
		content, err := p.readLog(files, name)
		if strings.HasSuffix(name, line.TrailSuffix) {
			found.Events = append(found.Events, p.parseTrail(name, content)...)
		} else {
			found.Transcripts = append(found.Transcripts, transcript{At: at, Name: what, Text: content})
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	slices.SortStableFunc(found.Events, func(a, b line.AuditEvent) int { return a.At.Compare(b.At) })
	slices.SortStableFunc(found.Transcripts, func(a, b transcript) int { return a.At.Compare(b.At) })
	return found, nil
}

func (p *program) readLog(files fs.FS, name string) (string, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxLog))
	if len(raw) == maxLog {
		p.complain(fmt.Errorf("only the first %d MB of %s are shown", maxLog>>20, name))
	}
	// A program's output need not be text.
	if decoded, undecodable := text.Decode(raw); undecodable == nil {
		return decoded, err
	}
	return string(raw), err
}

// parseTrail passes over a line that is not an event, as a killed run's last may not be.
func (p *program) parseTrail(name, content string) (events []line.AuditEvent) {
	damaged := 0
	for encoded := range strings.Lines(content) {
		var event line.AuditEvent
		if json.Unmarshal([]byte(encoded), &event) == nil && event.Kind != "" {
			events = append(events, event)
		} else if strings.TrimSpace(encoded) != "" {
			damaged++
		}
	}
	if damaged > 0 {
		p.complain(fmt.Errorf("%s is damaged, and %d of its lines cannot be shown", name, damaged))
	}
	return events
}
