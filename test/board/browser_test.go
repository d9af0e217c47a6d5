// Package board drives the board's pages in Chromium.
package board

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/andon/andon/test/tools"
)

const patience = 2 * time.Minute

// browser is shared by all the tests, each of which has a window of its own.
var browser struct {
	once  sync.Once
	ctx   context.Context
	err   error
	close func()
}

func TestMain(m *testing.M) {
	m.Run()
	if browser.close != nil {
		browser.close()
	}
}

func startBrowser(path string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1400, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	browser.ctx, browser.err, browser.close = ctx, chromedp.Do(ctx), func() { cancel(); release() }
}

type window struct {
	t   *testing.T
	ctx context.Context
}

// open shows a page. The test fails if any script throws, or if the browser
// refuses anything under the content security policy.
func open(t *testing.T, url string, before ...chromedp.Action[chromedp.Void]) window {
	t.Helper()
	path := tools.Program(t, "chromium")
	if browser.once.Do(func() { startBrowser(path) }); browser.err != nil {
		t.Fatal(browser.err)
	}
	ctx, cancel := chromedp.NewContext(browser.ctx, chromedp.WithNewWindow(true))
	ctx, expire := context.WithTimeout(ctx, patience)
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Source == "security" || message.Type == chromedp.ConsoleException {
				t.Errorf("the browser says: %s", message.Text)
			}
		}
	})
	t.Cleanup(func() { cancel(); expire(); watching.Wait() })
	w := window{t, ctx}
	w.do(append(before, chromedp.Navigate(url))...)
	return w
}

func (w window) do(steps ...chromedp.Action[chromedp.Void]) {
	w.t.Helper()
	if err := chromedp.Do(w.ctx, steps...); err != nil {
		w.t.Fatal(err)
	}
}

func (w window) press(keys ...string) {
	w.t.Helper()
	for _, key := range keys {
		w.do(chromedp.KeyEvent(key))
	}
}

// shortCut presses a key as a keyboard does. KeyEvent would type its character
// even though the page has taken the key.
func (w window) shortCut(key string) {
	w.t.Helper()
	if _, err := chromedp.Call(w.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key}); err != nil {
		w.t.Fatal(err)
	}
}

// await waits until a script's value, as a string, is want. It outlasts a navigation.
func (w window) await(script, want string) {
	w.t.Helper()
	var last string
	for tick := time.Tick(50 * time.Millisecond); ; <-tick {
		got, err := chromedp.Run(w.ctx, chromedp.Evaluate[string]("String("+script+")"))
		switch {
		case err == nil && got == want:
			return
		case w.ctx.Err() != nil:
			w.t.Fatalf("%s\n got %s\nwant %s", script, last, want)
		case err != nil:
			last = err.Error()
		default:
			last = got
		}
	}
}

// texts is a script for the text of everything that a selector matches.
func texts(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].map(e => e.textContent.trim()).join("|")`, strconv.Quote(selector))
}

func titlesIn(lane string) string { return texts("#" + lane + " h3") }

const (
	focused   = `document.activeElement.textContent`
	overflows = `document.documentElement.scrollWidth > document.documentElement.clientWidth`
)
