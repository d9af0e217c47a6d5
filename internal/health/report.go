// Package health works out, from ledgers alone, how well the line is doing. It is pure.
package health

// Report is one period's figures, beside those of the period before.
type Report struct{}
