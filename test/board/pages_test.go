package board

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/andon/andon/internal/board"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/lessons"
	"github.com/andon/andon/internal/review"
)

func TestLanesAndFilterWithoutScripts(t *testing.T) {
	t.Parallel()
	w := open(t, twoRepos(t).URL, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		return err
	}))
	w.await(titlesIn("your-turn"), "Broken|Gate|Question")
	w.await(titlesIn("building"), "Coding")
	w.await(titlesIn("waiting"), "Checking|Queued")
	w.await(titlesIn("done"), "Merged")
	w.await(texts("h1, .lamps b, #link"), "|3 items need you|1|2|1|2")
	w.await(`document.querySelector(".card .button").href`, "https://forge.example/acme/api/pull/11")
	w.await(texts(".action code"), `/andon approve|andon reply 1 "..." --local --repo /src/notes`)

	w.do(chromedp.Focus(chromedp.CSS("#query")))
	w.press("#11", kb.Enter)
	w.await(texts(".card h3"), "Gate")
}

func TestKeyboard(t *testing.T) {
	t.Parallel()
	w := open(t, twoRepos(t).URL)
	w.await(texts("#link"), "Live")
	w.press(kb.Tab)
	w.await(focused, "Skip to the content")

	w.shortCut("/")
	w.press("API approved")
	w.await(texts(".card h3"), "Gate|Checking")
	w.await("location.search", "?q=API+approved")
	w.press("x")
	w.await(texts("h1"), "Nothing matches")
	w.press(kb.Escape)
	w.await(titlesIn("your-turn"), "Broken|Gate|Question")

	w.press(kb.Tab, "n")
	w.await(texts(".card h3"), "Question")
	w.press(kb.Home)
	w.await(titlesIn("your-turn"), "Broken|Gate|Question")

	w.do(chromedp.Focus(chromedp.CSS("#query")))
	w.press(kb.ArrowDown, kb.ArrowDown)
	w.await(focused, "Gate")
	w.press(kb.ArrowRight, kb.ArrowRight, kb.ArrowDown)
	w.await(focused, "Queued")
	w.press(kb.Enter)
	w.await(texts("h1, .lead"), "Queued|Waiting for a free worker.")
}

func TestLiveUpdateKeepsThePlace(t *testing.T) {
	t.Parallel()
	s := twoRepos(t)
	w := open(t, s.URL+"/?q=api", chromedp.EmulateViewport(1400, 300))
	w.await(texts("#link"), "Live")
	w.do(chromedp.Focus(chromedp.CSS("#building h3 a")))
	w.await(`(scrollTo(0, 60), scrollY)`, "60")

	s.put(issue(3, "Coding", flow.ReviewApproved, flow.Person))
	w.await(titlesIn("your-turn"), "Broken|Gate|Coding")
	w.await(texts("#building .empty"), "Nothing here matches.")
	w.await(`[document.activeElement.textContent, scrollY, query.value, document.title]`, "Coding,60,api,(4) Board · Andon")

	s.CloseClientConnections()
	w.await(texts("#link"), "Connection lost. Trying again…")
	s.put(issue(2, "Broken", flow.Done, flow.Nobody))
	w.await(titlesIn("done"), "Merged|Broken")
	w.await(texts("#link"), "Live")
	w.await(`document.querySelector("link[rel=icon]").getAttribute("href")`, "/lamp/calling")
}

func TestItemFollowsItsAgent(t *testing.T) {
	t.Parallel()
	s := twoRepos(t)
	coding := issue(3, "Coding", flow.Implementing, flow.Andon)
	coding.Ledger = coding.Ledger.With(item.Entry{Verification: &item.Verification{Checks: []item.Check{{Command: "make", Output: "no rule"}}}})
	s.put(coding)
	w := open(t, s.URL+"/item/3?repo=acme/api")
	w.do(chromedp.Focus(chromedp.CSS("#timeline summary")))
	w.press(kb.Enter)

	coding.Ledger = coding.Ledger.With(item.Entry{Published: &item.Published{Phase: item.Implementation}})
	coding.Activity, coding.StepUSD = []board.Moment{{Doing: "Read Makefile"}, {Doing: "Edit Makefile"}}, 0.25
	s.put(coding)
	w.await(texts("#activity li span, #cost .sum"), "Edit Makefile|Read Makefile|$0.25")
	w.await(texts("#timeline b"), "publish|verify|run")
	w.await(texts("details[open] pre"), "no rule")
	w.await(focused, "Output")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="alert(1)"><script>alert(2)</script></h3><style>*{display:none}</style>`
	long := strings.Repeat("W", 250)
	var items []board.Item
	for i, title := range []string{markup, long, "safe\u202egnp.exe", "إصلاح خطأ 修正"} {
		it := issue(i+1, title, flow.ReviewStuck, flow.Person)
		it.URL, it.PRURL = "javascript:alert(3)", "data:text/html,x"
		it.Why, it.Detail, it.Output = "`"+markup+"`", markup+long, markup+long
		it.Triage, it.Checklist = &item.Triage{Summary: markup + long}, []item.Task{{Text: markup + long}}
		it.Findings = []review.Finding{{ID: "f1", Finding: item.Finding{Title: markup + long, Body: markup, Path: long, Suggestion: markup}}}
		it.Activity = []board.Moment{{Doing: markup + long}}
		items = append(items, it)
	}
	s := serve(t, health.Report{
		Stuck:    []health.Stuck{{Issue: 1, Title: markup + long}},
		Patterns: []lessons.Trend{{Rule: markup + long}},
		Current:  health.Period{Failures: []health.Failure{{Cause: markup + long, Count: 1}}},
	}, board.Repo{Name: `"><b>` + long, Fault: markup + long, LookedAt: time.Now(), Items: items})

	w := open(t, s.URL, chromedp.EmulateViewport(360, 700))
	harmless := func() {
		t.Helper()
		w.await(`document.querySelectorAll("body :is(img, script, style), a:not([href^='/'], [href^='#'])").length`, "0")
		w.await(overflows, "false")
	}
	w.await(titlesIn("your-turn"), markup+"|"+long+"|safegnp.exe|إصلاح خطأ 修正")
	harmless()
	// The same again, as the script patches it in.
	again := items[0]
	again.Issue = 9
	s.put(again)
	w.await(`document.querySelectorAll(".card").length`, "5")
	harmless()

	w.await(`document.querySelector(".card h3 a").click()`, "undefined")
	w.await(texts("h1, .lead code"), markup+"|"+markup)
	harmless()
	w.do(chromedp.Navigate(s.URL + "/health"))
	w.await(texts("#failures dt"), (markup + long)[:299]+"…")
	harmless()
}
