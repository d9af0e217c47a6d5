package line

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// equip reads the configuration from the default branch, never from a change.
func (l *Line) equip(ctx context.Context, view *store.View) (*stage.Runner, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runnerFor == view.Default() {
		return l.runner, nil
	}
	files := l.Mirror.FS(ctx, view.Default())
	var sources []config.Source
	// The other spelling is too easy a slip to be passed over in silence.
	for _, name := range []string{strings.TrimSuffix(config.Path, "yml") + "yaml", config.Path} {
		if data, err := fs.ReadFile(files, name); err == nil {
			sources = append(sources, config.Source{Name: name, Data: data})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	configure := l.Configure
	if configure == nil {
		configure = func(own, overrides []config.Source) (config.Config, error) {
			return config.Parse(append(own, overrides...)...)
		}
	}
	cfg, err := configure(sources, l.Overrides)
	if err != nil {
		return nil, err
	}
	// What instructs an agent is protected, and a link leads the same way.
	if cfg.Linked, err = l.Mirror.LinkTargets(ctx, view.Default(), cfg.Instructions()...); err != nil {
		return nil, err
	}
	cfg.Overruled = append(cfg.Overruled, stage.OverruledLenses(files, cfg)...)
	l.runner, l.runnerFor = l.Equip(cfg), view.Default()
	return l.runner, nil
}
