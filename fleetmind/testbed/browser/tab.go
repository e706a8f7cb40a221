package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"
)

// Tab is one test's page. Its methods end the test if they fail.
type Tab struct {
	browser *Browser
	session string
	t       testing.TB
	// The mouse is at one point, and last clicked at another.
	mouse, clicked point
	clickedAt      time.Time
}

type point struct{ X, Y float64 }

// Tab opens an empty tab, which acts as the one in front until the test ends.
func (b *Browser) Tab(t testing.TB) *Tab {
	t.Helper()
	tab := &Tab{browser: b, t: t}
	var made struct{ TargetID, SessionID string }
	tab.call("Target.createTarget", params{"url": "about:blank", "newWindow": true}, &made)
	t.Cleanup(func() { _ = b.call("", "Target.closeTarget", params{"targetId": made.TargetID}, nil) })
	tab.call("Target.attachToTarget", params{"targetId": made.TargetID, "flatten": true}, &made)
	tab.session = made.SessionID
	tab.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	tab.call("Emulation.setLocaleOverride", params{"locale": "en-GB"}, nil)
	tab.Resize(1280, 800)
	return tab
}

func (tab *Tab) call(method string, in params, result any) {
	tab.t.Helper()
	if err := tab.browser.call(tab.session, method, in, result); err != nil {
		tab.t.Fatal(err)
	}
}

// Resize sets the size of the screen, in pixels.
func (tab *Tab) Resize(width, height int) {
	tab.call(
		"Emulation.setDeviceMetricsOverride",
		params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false},
		nil,
	)
}

// Prefer sets the color scheme to "light" or "dark".
func (tab *Tab) Prefer(scheme string) {
	tab.call(
		"Emulation.setEmulatedMedia",
		params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}},
		nil,
	)
}

// SetTimezone takes a name such as "Asia/Tokyo".
func (tab *Tab) SetTimezone(name string) {
	tab.call("Emulation.setTimezoneOverride", params{"timezoneId": name}, nil)
}

// Open goes to an address, and waits until its page has loaded.
func (tab *Tab) Open(url string) {
	tab.t.Helper()
	tab.call("Page.navigate", params{"url": url}, nil)
	tab.Until("location.protocol === 'http:'")
}

// eval gives each script $, for querySelector, and runs it only in a page that has loaded.
func (tab *Tab) eval(script string) (string, error) {
	var out struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	script = "if (document.readyState !== 'complete') throw Error('loading'); { const $ = (s) => document.querySelector(s); " + script + " }"
	err := tab.browser.call(
		tab.session,
		"Runtime.evaluate",
		params{"expression": script, "returnByValue": true, "awaitPromise": true},
		&out,
	)
	if out.ExceptionDetails != nil {
		err = errors.New(out.ExceptionDetails.Exception.Description)
	}
	text := string(out.Result.Value)
	_ = json.Unmarshal(out.Result.Value, &text) // What is not a string stays JSON.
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

// Until waits for an expression to be true. It may throw meanwhile, and the page may change.
func (tab *Tab) Until(condition string) {
	tab.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		value, err := tab.eval(condition)
		if value == "true" {
			return
		} else if time.Now().After(deadline) {
			page, _ := tab.eval("location.href + '\\n' + document.body.innerText")
			tab.t.Fatalf("gave up waiting for %s (%s, %v) in %s", condition, value, err, page)
		}
	}
}

// Point scrolls to an element if it is out of sight, and moves the mouse to its middle.
func (tab *Tab) Point(selector string) {
	tab.t.Helper()
	middle := tab.Eval(fmt.Sprintf(`const e = $(%q); e.scrollIntoViewIfNeeded(); const r = e.getClientRects()[0];
		({ x: r.x + r.width / 2, y: r.y + r.height / 2 })`, selector))
	if err := json.Unmarshal([]byte(middle), &tab.mouse); err != nil {
		tab.t.Fatal(err)
	}
	tab.call("Input.dispatchMouseEvent", params{"type": "mouseMoved", "x": tab.mouse.X, "y": tab.mouse.Y}, nil)
}

// UnderMouse returns a script for the element that the mouse is on.
func (tab *Tab) UnderMouse() string {
	return fmt.Sprintf("document.elementFromPoint(%v, %v)", tab.mouse.X, tab.mouse.Y)
}

// Click clicks an element on purpose: once it has come to rest, and never as the second half of a double click.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Point(selector)
	if math.Hypot(tab.mouse.X-tab.clicked.X, tab.mouse.Y-tab.clicked.Y) < 20 {
		time.Sleep(time.Until(tab.clickedAt.Add(700 * time.Millisecond)))
	}
	tab.Until(fmt.Sprintf("$(%q).getAnimations().length === 0", selector))
	tab.click(time.Now())
}

// ClickAgain clicks on the same spot, so long after the last click. However busy the machine is, the page is told just that time.
func (tab *Tab) ClickAgain(gap time.Duration) {
	tab.t.Helper()
	at := tab.clickedAt.Add(gap)
	time.Sleep(time.Until(at))
	tab.click(at)
}

func (tab *Tab) click(at time.Time) {
	tab.t.Helper()
	tab.clicked, tab.clickedAt = tab.mouse, at
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		tab.call("Input.dispatchMouseEvent", params{
			"type":       kind,
			"x":          tab.mouse.X,
			"y":          tab.mouse.Y,
			"button":     "left",
			"clickCount": 1,
			"timestamp":  float64(at.UnixMicro()) / 1e6,
		}, nil)
	}
}

// Type enters text where the focus is.
func (tab *Tab) Type(text string) { tab.call("Input.insertText", params{"text": text}, nil) }

// Press presses Enter, Escape, Tab or a character's key.
func (tab *Tab) Press(key string) {
	tab.t.Helper()
	down := params{
		"type":                  "keyDown",
		"key":                   key,
		"windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13, "Escape": 27}[key],
	}
	if key == "Enter" {
		down["text"] = "\r"
	} else if len(key) == 1 {
		down["text"] = key
	}
	tab.call("Input.dispatchKeyEvent", down, nil)
}

// Screenshot returns the whole page, as a PNG.
func (tab *Tab) Screenshot() []byte {
	tab.t.Helper()
	var picture struct{ Data []byte }
	tab.call("Page.captureScreenshot", params{"captureBeyondViewport": true}, &picture)
	return picture.Data
}
