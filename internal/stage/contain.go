package stage

import (
	"fmt"
	"runtime/debug"
)

// Contain turns a panic into an error, so that one issue's fault neither ends a
// server nor loses what was paid for.
func Contain(do func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("this is a fault in Andon: %v\n%s", fault, debug.Stack())
		}
	}()
	return do()
}

// Aside starts work that only saves time later. Whoever needs it does it again
// if it has failed, and reports that.
func Aside(work func() error) { go func() { _ = Contain(work) }() }
