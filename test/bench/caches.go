package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/andon/andon/test/puppet"
)

const smallModule = `echo 'module small' >go.mod
printf 'package small\nimport ("os"; "testing")\nfunc Test(t *testing.T) { if _, err := os.Stat("broken"); err == nil { t.Fail() } }\n' >small_test.go`

func caches(b *bench) error {
	table("`andon new --local` on a Go module with one test, whose check is `go test`. No check shares an agent's [cache](security.md#caches), so the first run compiles the standard library. "+
		"After a failure the checks run on the base, and later runs start from what that compiled. The time is from the implementer's last call to the review, in one run.",
		"", "time of the checks that pass")
	program, err := exec.LookPath("go")
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name     string
		attempts []string
	}{{"the first run", []string{"touch feature"}}, {"after a run on the base", []string{"touch broken", "mv broken feature"}}} {
		check := fmt.Sprintf("verify: {commands: [%q]}\n", smallModule+"\ngo test")
		err := b.locally(check, func(p *project) error {
			p.env = append(p.env, "PATH="+filepath.Dir(program)+":/usr/bin:/bin", "GOTOOLCHAIN=local")
			var implemented time.Time
			checking := sync.OnceValue(func() time.Duration { return time.Since(implemented) })
			p.agent.Script = func(call puppet.Call) (act puppet.Act) {
				if call.Is("implement") {
					implemented, act.Shell = time.Now(), c.attempts[len(p.agent.Calls("implement"))-1]
				} else if call.Is("review") {
					checking()
				}
				return act
			}
			if _, err := p.andon("review-approved: ", "new", "Add a feature"); err != nil {
				return err
			}
			row(c.name, duration(checking()))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
