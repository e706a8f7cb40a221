package browser

import (
	"fmt"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
)

// UseTouch gives the tab a touch screen.
func (tab *Tab) UseTouch() {
	tab.t.Helper()
	call(tab, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true})
}

// Tap touches the middle of an element once it has come to rest, and never as the second half of a double tap.
// It does not scroll, so it ends the test if the element is out of sight or covered.
func (tab *Tab) Tap(selector string) {
	tab.t.Helper()
	time.Sleep(time.Until(tab.lastClickAt.Add(doubleClickTime)))
	tab.Until(fmt.Sprintf("$(%q).getAnimations().length === 0", selector))
	var at input.TouchPoint
	spot := tab.Eval(fmt.Sprintf(`
		const box = $(%q).getBoundingClientRect();
		const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
		$(%[1]q).contains(document.elementFromPoint(x, y)) ? x + " " + y : "out of reach"`, selector))
	if _, err := fmt.Sscan(spot, &at.X, &at.Y); err != nil {
		tab.t.Fatalf("%s is %s", selector, spot)
	}
	call(tab, input.DispatchTouchEvent, input.DispatchTouchEventParams{
		Type:        input.DispatchTouchEventTypeTouchStart,
		TouchPoints: []*input.TouchPoint{&at},
	})
	call(tab, input.DispatchTouchEvent, input.DispatchTouchEventParams{
		Type:        input.DispatchTouchEventTypeTouchEnd,
		TouchPoints: []*input.TouchPoint{},
	})
	tab.lastClickAt = time.Now()
}

// PressEnterAfter presses Enter, so long after the last time that this method did.
// However busy the machine is, the page is told just that time. A key that is held sends repeats.
func (tab *Tab) PressEnterAfter(gap time.Duration, held bool) {
	tab.t.Helper()
	at := tab.lastClickAt.Add(gap)
	if tab.lastClickAt.IsZero() {
		at = time.Now()
	}
	time.Sleep(time.Until(at))
	tab.lastClickAt = at
	key := input.DispatchKeyEventParams{
		Type:                  input.DispatchKeyEventTypeKeyDown,
		Timestamp:             input.TimeSinceEpoch(float64(at.UnixMicro()) / 1e6),
		Key:                   "Enter",
		Text:                  "\r",
		WindowsVirtualKeyCode: '\r',
		AutoRepeat:            &held,
	}
	call(tab, input.DispatchKeyEvent, key)
}

// SkipTime moves the page's own clock, performance.now, forward.
func (tab *Tab) SkipTime(d time.Duration) {
	tab.t.Helper()
	const script = "const before = performance.now.bind(performance); performance.now = () => before() + %d; true"
	tab.Eval(fmt.Sprintf(script, d.Milliseconds()))
}

// Screenshot returns what is on the screen, as a PNG.
func (tab *Tab) Screenshot() []byte {
	tab.t.Helper()
	return call(tab, page.CaptureScreenshot, page.CaptureScreenshotParams{}).Data
}
