package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Two clicks that are nearer than this, in pixels and in time, may be taken for a double click.
const (
	doubleClickDistance = 20
	doubleClickTime     = 700 * time.Millisecond
)

// Tab is one test's page. Its methods end the test if they fail.
type Tab struct {
	// ctx is chromedp's handle on the tab.
	ctx context.Context
	t   testing.TB

	mouse       point
	lastClick   point
	lastClickAt time.Time
}

type point struct{ X, Y float64 }

// Tab opens an empty tab, which acts as the one in front until the test ends.
func (b *Browser) Tab(t testing.TB) *Tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(b.ctx)
	t.Cleanup(closeTab)
	tab := &Tab{ctx: ctx, t: t}
	call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	call(tab, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: "en-GB"})
	tab.Resize(1280, 800)
	return tab
}

// do runs an action of chromedp's in the tab.
func (tab *Tab) do(action chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	if err := chromedp.Do(tab.ctx, action); err != nil {
		tab.t.Fatal(err)
	}
}

// call runs a command of the DevTools protocol that chromedp has no action for.
func call[P, R any](tab *Tab, command cdp.Command[P, R], params P) R {
	tab.t.Helper()
	result, err := chromedp.Call(tab.ctx, command, params)
	if err != nil {
		tab.t.Fatal(err)
	}
	return result
}

// Resize sets the size of the screen, in pixels.
func (tab *Tab) Resize(width, height int) {
	tab.t.Helper()
	tab.do(chromedp.EmulateViewport(int64(width), int64(height)))
}

// Prefer sets the color scheme to "light" or "dark".
func (tab *Tab) Prefer(scheme string) {
	tab.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
}

// SetTimezone takes a name such as "Asia/Tokyo".
func (tab *Tab) SetTimezone(name string) {
	tab.t.Helper()
	call(tab, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
}

// Open goes to an address, and waits until its page has loaded.
func (tab *Tab) Open(url string) {
	tab.t.Helper()
	// chromedp.Navigate waits for a load, and none comes when only the fragment of the address changes.
	call(tab, page.Navigate, page.NavigateParams{URL: url})
	tab.Until("location.protocol === 'http:'")
}

// scriptFrame runs a script only in a page that has loaded, and gives it $ for querySelector.
const scriptFrame = `if (document.readyState !== 'complete') throw Error('loading');
{ const $ = (s) => document.querySelector(s); %s }`

func (tab *Tab) eval(script string) (string, error) {
	byValue := func(params *runtime.EvaluateParams) { params.ReturnByValue = new(true) }
	action := chromedp.Evaluate[*runtime.RemoteObject](
		fmt.Sprintf(scriptFrame, script),
		byValue,
		chromedp.EvalAwaitPromise,
	)
	result, err := chromedp.Run(tab.ctx, action)
	if err != nil {
		return "", err
	}
	if result.Type != runtime.RemoteObjectTypeString {
		return string(result.Value), nil
	}
	var text string
	err = json.Unmarshal(result.Value, &text)
	return text, err
}

// Eval runs a script, and returns its last value: a string as it is, and any other as JSON.
func (tab *Tab) Eval(script string) string {
	tab.t.Helper()
	value, err := tab.eval(script)
	if err != nil {
		tab.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// Until waits for an expression to be true. Unlike chromedp.Poll, it lets the expression throw and the page change.
func (tab *Tab) Until(condition string) {
	tab.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for {
		value, err := tab.eval(condition)
		if value == "true" {
			return
		}
		if time.Now().After(deadline) {
			shown, _ := tab.eval("location.href + '\\n' + document.body.innerText")
			tab.t.Fatalf("gave up waiting for %s (%s, %v) in %s", condition, value, err, shown)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Point scrolls to an element if it is out of sight, and moves the mouse to its middle.
func (tab *Tab) Point(selector string) {
	tab.t.Helper()
	middle := tab.Eval(fmt.Sprintf(`
		const element = $(%q);
		element.scrollIntoViewIfNeeded();
		const box = element.getClientRects()[0];
		({ x: box.x + box.width / 2, y: box.y + box.height / 2 })`, selector))
	if err := json.Unmarshal([]byte(middle), &tab.mouse); err != nil {
		tab.t.Fatal(err)
	}
	tab.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, tab.mouse.X, tab.mouse.Y))
}

// UnderMouse returns a script for the element that the mouse is on.
func (tab *Tab) UnderMouse() string {
	return fmt.Sprintf("document.elementFromPoint(%v, %v)", tab.mouse.X, tab.mouse.Y)
}

// Click clicks an element on purpose: once it has come to rest, and never as the second half of a double click.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Point(selector)
	if math.Hypot(tab.mouse.X-tab.lastClick.X, tab.mouse.Y-tab.lastClick.Y) < doubleClickDistance {
		time.Sleep(time.Until(tab.lastClickAt.Add(doubleClickTime)))
	}
	tab.Until(fmt.Sprintf("$(%q).getAnimations().length === 0", selector))
	tab.click(time.Now())
}

// ClickAgain clicks on the same spot, so long after the last click.
// However busy the machine is, the page is told just that time.
func (tab *Tab) ClickAgain(gap time.Duration) {
	tab.t.Helper()
	at := tab.lastClickAt.Add(gap)
	time.Sleep(time.Until(at))
	tab.click(at)
}

func (tab *Tab) click(at time.Time) {
	tab.t.Helper()
	tab.lastClick = tab.mouse
	tab.lastClickAt = at
	stamp := func(params *input.DispatchMouseEventParams) {
		params.Timestamp = input.TimeSinceEpoch(float64(at.UnixMicro()) / 1e6)
	}
	tab.do(chromedp.MouseClickXY(tab.mouse.X, tab.mouse.Y, stamp))
}

// Type enters text where the focus is.
func (tab *Tab) Type(text string) {
	tab.t.Helper()
	call(tab, input.InsertText, input.InsertTextParams{Text: text})
}

var namedKeys = map[string]string{"Enter": kb.Enter, "Escape": kb.Escape, "Tab": kb.Tab}

// Press presses Enter, Escape, Tab or a character's key.
func (tab *Tab) Press(key string) {
	tab.t.Helper()
	if code, ok := namedKeys[key]; ok {
		key = code
	}
	tab.do(chromedp.KeyEvent(key))
}
