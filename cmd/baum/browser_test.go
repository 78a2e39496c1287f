//go:build servers

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// A tab is Chromium with one report open.
type tab struct {
	*testing.T
	ctx context.Context
}

func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, flag := range []string{"disable-gpu", "disable-quic", "disable-component-update"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal("chromium does not start; .ci/run installs it:", err)
	}
	return ctx
}

// probes read what is drawn, by turning the places of shapes back into values.
const probes = `
window.all = (selector, within = document) => [...within.querySelectorAll(selector)];
window.texts = (selector, within) => all(selector, within).map((e) => e.textContent).join("|");
window.figure = (title) => all("figure").find((f) => f.querySelector("figcaption").firstChild.textContent === title);
window.lines = (title) => all("tbody tr", figure(title)).map((line) => texts("td", line));
window.shapes = (title, mark, group) => all("[aria-label=" + mark + "] :is(path, rect, circle, text)", figure(title)).filter((e) => group === undefined ||
  [e, e.parentNode, e.closest("[aria-label]")].some((own) => [own.getAttribute("stroke"), own.getAttribute("fill")].includes(colourOf(group))));
window.valueAt = (e, x, y) => [+e.ownerSVGElement.scale("x").invert(x), e.ownerSVGElement.scale("y").invert(y)];
window.points = (path) => [...path.getAttribute("d").matchAll(/[ML]([^,]+),([^MLZ]+)/g)].map((m) => valueAt(path, +m[1], +m[2]));
window.centre = (e) => e.cx ? valueAt(e, e.cx.baseVal.value, e.cy.baseVal.value) : valueAt(e, e.transform.baseVal[0].matrix.e, e.transform.baseVal[0].matrix.f);
window.span = (rect) => [0, rect.width.baseVal.value].map((width) => valueAt(rect, rect.x.baseVal.value + width, 0)[0]);
window.area = (path) => d3.sum(d3.pairs(points(path)), ([a, b]) => (b[0] - a[0]) * (a[1] + b[1]) / 2);
true`

// open shows the report in a folder, once all its figures are drawn. It must be small, and ask for nothing.
func open(t *testing.T, browser context.Context, dir string) tab {
	path := filepath.Join(dir, "report.html")
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1300, 900))
	err := chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Error("the script failed:", e.ExceptionDetails)
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; url != "file://"+path && !strings.HasPrefix(url, "data:") && !strings.HasPrefix(url, "blob:") {
				t.Error("the page asks for", url)
			}
		}
	})
	if size := must(os.Stat(path)).Size(); err != nil || size > 5e6 {
		t.Fatalf("the page has %d bytes; %v", size, err)
	}
	b.do(chromedp.Navigate("file://"+path), chromedp.WaitReady("body[aria-busy=false]"))
	t.Logf("%d bytes were drawn in %v ms", must(os.Stat(path)).Size(), b.value("Math.round(performance.now())"))
	b.value(probes)
	b.shows(`/cannot be drawn|left out/.test(document.querySelector("main").textContent)`, "false")
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) value(expression string) any {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[any](expression))
	if err != nil {
		b.Fatal(expression, err)
	}
	return value
}

func (b tab) shows(expression, want string) {
	b.Helper()
	if got := fmt.Sprint(b.value(expression)); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// near takes an expression that gives a number, or lists of them.
func (b tab) near(expression string, tolerance float64, want ...float64) {
	b.Helper()
	got := b.value("[" + expression + "].flat(3)").([]any)
	for i := range max(len(got), len(want)) {
		if len(got) != len(want) || got[i] == nil || math.Abs(got[i].(float64)-want[i]) > tolerance {
			b.Errorf("%s is %v, want %v", expression, got, want)
			return
		}
	}
}
