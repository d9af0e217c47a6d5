package verify

import (
	"fmt"
	"strings"

	"github.com/andon/andon/internal/sandbox"
)

const (
	excerptBytes = 6000
	// failureBytes leaves the rest of an excerpt to the tail.
	failureBytes = 4000
	excerptLine  = 500
)

type numberedLine struct {
	number int
	text   string
}

// excerpt keeps the first failures, which are usually the cause of the rest,
// and the tail, where test runners sum up.
type excerpt struct {
	count                 int
	failures, tail        []numberedLine
	failureSize, tailSize int
}

func (e *excerpt) add(text string, failure bool) {
	if len(text) > excerptLine {
		text = clip(text, excerptLine) + "…"
	}
	e.count++
	line := numberedLine{e.count, text}
	if failure && e.failureSize < failureBytes {
		if len(e.failures) == 0 || e.failures[len(e.failures)-1].number != line.number-1 {
			e.failureSize += len(gap(e.count))
		}
		e.failures, e.failureSize = append(e.failures, line), e.failureSize+len(text)+1
	}
	e.tail, e.tailSize = append(e.tail, line), e.tailSize+len(text)+1
	for e.tailSize > excerptBytes {
		e.tail, e.tailSize = e.tail[1:], e.tailSize-len(e.tail[0].text)-1
	}
}

func (e *excerpt) text() string {
	tail := e.tail
	if len(tail) < e.count {
		for size := e.tailSize; size > excerptBytes-e.failureSize; tail = tail[1:] {
			size -= len(tail[0].text) + 1
		}
	}
	var b strings.Builder
	last := 0
	write := func(line numberedLine) {
		if line.number > last+1 {
			b.WriteString(gap(line.number - last - 1))
		}
		b.WriteString(line.text + "\n")
		last = line.number
	}
	for _, line := range e.failures {
		if line.number < tail[0].number {
			write(line)
		}
	}
	for _, line := range tail {
		write(line)
	}
	return b.String()
}

func gap(lines int) string { return fmt.Sprintf("[… %d more]\n", lines) }

// Excerpt is the part of another CI system's log that tells why it failed.
func Excerpt(log string) string {
	digest := &digest{}
	lines := &lineWriter{clean: newCleaner(sandbox.Place{}, nil), each: func(line string) {
		// Hosted runners start each line with the time, and clean up at length after a failure.
		if stamp, rest, _ := strings.Cut(line, " "); len(stamp) > 19 && stamp[10] == 'T' && strings.HasSuffix(stamp, "Z") {
			line = rest
		}
		digest.add(line)
	}}
	log, _, _ = strings.Cut(log, " Post job cleanup.")
	_, _ = lines.Write([]byte(log))
	lines.flush()
	return digest.excerpt.text()
}
