// Run is go test with one addition: it ends by naming each test that was
// skipped, which go test shows only among everything else under -v.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
)

type event struct {
	Action, Package, Test, Output string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run() error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	output, counts := map[string][]string{}, map[string]int{}
	var skips []string
	for decoder := json.NewDecoder(out); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return err
		}
		name := path.Base(e.Package) + "." + e.Test
		switch {
		case e.Test == "":
			if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "?") {
				fmt.Print(e.Output)
			}
		case e.Action == "output":
			output[name] = append(output[name], e.Output)
		case e.Action == "pass", e.Action == "fail", e.Action == "skip":
			counts[e.Action]++
			if lines := output[name]; e.Action == "fail" {
				fmt.Print(strings.Join(lines, ""))
			} else if e.Action == "skip" && len(lines) > 1 {
				skips = append(skips, fmt.Sprintf("skipped %s: %s\n", name, strings.TrimSpace(lines[len(lines)-2])))
			}
			delete(output, name)
		}
	}
	// A panic or a time-out leaves tests that never ended.
	for _, lines := range output {
		fmt.Print(strings.Join(lines, ""))
	}
	fmt.Printf("%s%d passed, %d failed, %d skipped\n", strings.Join(skips, ""), counts["pass"], counts["fail"], counts["skip"])
	return cmd.Wait()
}
