package board

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/andon/andon/test/tools"
)

// The real program serves the board, and the commands on its cards move them.
func TestDemo(t *testing.T) {
	t.Parallel()
	tools.Program(t, "chromium")
	andon, temp := tools.Andon(t), t.TempDir()
	env := tools.Env(t, "TMPDIR="+temp, "PATH="+filepath.Dir(andon)+":/usr/bin:/bin")
	server := exec.Command(andon, "demo", "--board", "--json")
	server.Env, server.Stderr = env, t.Output()
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		if err := server.Wait(); err != nil {
			t.Errorf("the demo ended with %v", err)
		}
		if left, _ := filepath.Glob(filepath.Join(temp, "*", "textkit")); len(left) > 0 {
			t.Errorf("the demo left %v", left)
		}
	})
	var serving struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&serving); err != nil {
		t.Fatal(err)
	}

	w := open(t, serving.URL)
	w.await(`/scripted.*made up/.test(`+texts(".notice")+`)`, "true")
	w.await(`[".stopped", ".calling", ".running .now", ".off"].filter(kind => !document.querySelector(".card" + kind))`, "")

	follow := func(title string) {
		t.Helper()
		card := `[...document.querySelectorAll(".card")].find(c => c.textContent.includes("` + title + `"))`
		w.await(card+`.parentNode.parentNode.id`, "your-turn")
		command, err := chromedp.Run(w.ctx, chromedp.Evaluate[string](card+`.querySelector(".command code").textContent`))
		if err != nil {
			t.Fatal(err)
		}
		terminal := exec.Command("sh", "-c", strings.Replace(command, "...", "On Windows.", 1))
		terminal.Env, terminal.Dir = env, temp
		if output, err := terminal.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
	}
	follow("Remove repeated lines")
	w.await(titlesIn("done")+`.includes("Remove repeated lines")`, "true")
	// This one needs the agent again, which is scripted in that terminal too.
	follow("garbled")
	w.do(chromedp.Navigate(serving.URL + "/item/3?repo=demo/textkit"))
	w.await(texts(".subject .state"), "review approved")

	w.do(chromedp.Navigate(serving.URL + "/item/1?repo=demo/textkit"))
	w.await(texts("#findings summary"), "fixed Lines that only start alike are dropped")
	w.await(texts("#cost dt"), "triage|plan|implement|review")
	w.do(chromedp.Navigate(serving.URL + "/health?repo=demo/textkit"))
	w.await(texts("#merged .sum"), "1")
}
