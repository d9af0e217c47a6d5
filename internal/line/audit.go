package line

// audit is a run's reporter, and what ends its trail.
func (l *Line) audit(request Request) (Reporter, func(Result, error)) {
	return request.Reporter, func(Result, error) {}
}
