package line

import "context"

func (l *Line) tendProject(context.Context, *survey) error { return nil }

// place puts the issue in its lane, once a run has done with it.
func (s *session) place(context.Context, Result) {}
