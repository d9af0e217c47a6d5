package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/text"
)

type logFile struct {
	At   time.Time `json:"at"`
	Name string    `json:"name"`
	Text string    `json:"text"`
}

func (p *program) logsCommand() *cobra.Command {
	return p.onIssue("logs N", "Show what an issue's agents and checks did on this machine", func(ctx context.Context, issue int, _ []string) error {
		logs, err := readLogs(stage.LogDir(p.app.Dir, issue))
		if err == nil && len(logs) == 0 {
			if _, err = p.app.Status(ctx, line.Request{Issue: issue}); err == nil {
				fmt.Fprintf(p.stderr, "andon: nothing has run for #%d on this machine\n", issue)
			}
		}
		if err != nil {
			return err
		}
		if p.json {
			return printJSON(p, logs)
		}
		for _, log := range logs {
			heading := fmt.Sprintf("== %s, %s", log.Name, log.At.Local().Format(time.DateTime))
			fmt.Fprintf(p.stdout, "%s\n%s\n", p.terminal(p.stdout).Paint(render.Bold, heading), text.Terminal(log.Text))
		}
		return nil
	})
}

func readLogs(dir string) ([]logFile, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	logs := []logFile{}
	for _, entry := range entries {
		stamp, name, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".log"), "_")
		at, _ := time.Parse(stage.LogTime, stamp)
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		logs = append(logs, logFile{At: at, Name: name, Text: string(content)})
	}
	return logs, nil
}
