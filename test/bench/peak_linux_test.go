package main

import (
	"bytes"
	"os/exec"
	"runtime"
	"testing"
)

func TestPeakIsOfTheProcessAlone(t *testing.T) {
	const size = 64 << 20
	ballast := bytes.Repeat([]byte{1}, size)
	defer runtime.KeepAlive(ballast)
	const fill = "dd if=/dev/zero of=/dev/null bs=64M count=1"
	for name, c := range map[string]struct {
		argv  []string
		large bool
	}{
		"its own memory counts":               {[]string{"dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1"}, true},
		"its parent's and its child's do not": {[]string{"sh", "-c", fill + "; true"}, false},
	} {
		cmd := exec.Command(c.argv[0], c.argv[1:]...)
		peak, err := untilExit(cmd)
		if err == nil {
			err = cmd.Wait()
		}
		if err != nil || peak == 0 || (peak >= size) != c.large {
			t.Errorf("%s: got %d bytes (%v)", name, peak, err)
		}
	}
}
