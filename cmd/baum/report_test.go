//go:build servers

package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestServerChromiumShowsTheReport(t *testing.T) {
	chromium := startChromium(t)
	for name, test := range map[string]func(*testing.T, context.Context){
		"failure": failureComesFirst, "chain": chainKeepsItsDigits, "series": longSeriesLosesNothing, "counts": countsAreFittedAndForecast,
		"sweep": sweepDrawsItsWinner, "classes": manyClassesReadAnywhere, "alignment": wordsLieUnderTheirSound,
	} {
		t.Run(name, func(t *testing.T) { test(t, chromium) })
	}
}

// reported runs the pipeline of a name in testdata/reports, on a table with a line for each number below count.
func reported(t *testing.T, name, heading string, count int, line func(i int) string) string {
	dir, lines := t.TempDir(), []string{heading}
	for i := range count {
		lines = append(lines, line(i))
	}
	write(t, dir, "rows.csv", strings.Join(lines, "\n"))
	write(t, dir, "main.hcl", string(must(os.ReadFile(absolute(t, root, "testdata", "reports", name+".hcl")))))
	if r := attempt(t, dir, "baum", "report"); (r.exit == 0) == (name == "failure") {
		t.Fatal(r.said)
	}
	return dir
}

func failureComesFirst(t *testing.T, chromium context.Context) {
	b := open(t, chromium, reported(t, "failure", "x", 50, func(i int) string { return fmt.Sprint(i * i % 17) }))
	b.shows(`texts(".status") + " " + document.querySelector("main > *").className`, "failed problem error")
	b.shows(`/on main.hcl line 20.*\n.*20: +value = train.m\["0"\].history\[999\]/.test(texts(".error pre"))`, "true")
	b.shows(`all(".warning").length >= 60`, "true")
}

// The first 7,500 rows are about 0, and the other 2,500 about 8.
func chainKeepsItsDigits(t *testing.T, chromium context.Context) {
	random := rand.New(rand.NewPCG(1, 1))
	b := open(t, chromium, reported(t, "chain", "x", 10000, func(i int) string { return fmt.Sprint(float64(8*(i/7500)) + random.NormFloat64()) }))
	b.shows(`texts(".headlines dd")`, "0.99996")
	b.shows(`shapes("Transitions", "text").map((e) => e.firstChild.textContent).join()`, "0.9996,0.0004,0.25,0.75")
	b.shows(`texts("[aria-label=text] text", figure("States"))`, "0.0004|0.25|low↻ 0.9996|high↻ 0.75")
	b.near(`[0, 1, -2].map((group) => area(shapes("Fitted density of x", "line", group)[0]))`, 0.003, 0.75, 0.25, 1)
	b.near(`d3.greatest(points(shapes("Fitted density of x", "line", 1)[0]), (p) => p[1])`, 0.05, 8, 0.25/math.Sqrt(2*math.Pi))
	b.near(`d3.sum(shapes("Fitted density of x", "rect"), (r) => (span(r)[1] - span(r)[0]) * valueAt(r, 0, r.y.baseVal.value)[1])`, 0.003, 1)
}

// A million rows have one row in the second state, and one spike in the first. A short sequence follows them.
func longSeriesLosesNothing(t *testing.T, chromium context.Context) {
	dir := reported(t, "series", "id,x", 1_000_010, func(i int) string {
		odd := map[int]string{123_456: "long,20", 654_321: "long,-9", 1_000_003: "short,20", 1_000_004: "short,20"}
		if line, ok := odd[i]; ok {
			return line
		}
		return fmt.Sprintf("%s,%.2f", []string{"long", "short"}[i/1_000_000], math.Sin(float64(i)))
	})
	b := open(t, chromium, dir)
	b.near(`shapes("Decoded states", "rect", 1).map(span)`, 0.1, 123_456.5, 123_457.5)
	b.near(`d3.least(points(shapes("Decoded states", "line", -1)[0]), (p) => p[1])[1]`, 0.01, -9)
	b.near(`d3.greatest(points(shapes("Decoded states", "line", 1).at(-1)), (p) => p[1])[1]`, 0.01, 1)

	const view = `all("svg svg", figure("Decoded states")).at(-1).scale("x").domain`
	b.do(chromedp.Focus(`[aria-label="Zoom in"]`), chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Tab+kb.Tab+kb.Tab+kb.Enter))
	b.near(view, 6000, 500_000, 1_000_000)
	place := b.value(`(({x, y, width}) => [x, y + 100, width])(document.querySelector(".brush rect").getBoundingClientRect())`).([]any)
	for i, step := range []input.DispatchMouseEventType{"mousePressed", "mouseMoved", "mouseReleased"} {
		x := place[0].(float64) + place[2].(float64)*[]float64{0.2, 0.4, 0.4}[i]
		must(chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: step, X: x, Y: place[1].(float64), Button: "left", ClickCount: 1}))
	}
	// After a drag, d3 swallows every click until a timer of its own has run. Timers run in order.
	b.value(`setTimeout(() => document.body.dataset.dragged = ""); true`)
	b.do(chromedp.WaitReady("body[data-dragged]"))
	b.near(view, 6000, 600_000, 700_000)
	b.do(chromedp.Focus("select"), chromedp.KeyEvent(kb.ArrowDown))
	b.shows(`document.querySelector("select").value`, "short")
	b.near(`shapes("Decoded states", "rect", 1).map(span)`, 0.01, 3.5, 5.5)

	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir}))
	b.do(chromedp.Focus("figcaption button"), chromedp.KeyEvent(kb.Enter))
	eventually(t, "the saved figure", func() bool {
		saved, _ := os.ReadFile(filepath.Join(dir, "Decoded states.svg"))
		return strings.HasPrefix(string(saved), `<svg xmlns="http://www.w3.org/2000/svg"`) && strings.Contains(string(saved), ">rare<")
	})
}

// The counts are 2, 4, 6, 2, 4, 6 and so on, one a day.
func countsAreFittedAndForecast(t *testing.T, chromium context.Context) {
	day := func(i int) time.Time { return time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC) }
	b := open(t, chromium, reported(t, "counts", "day,n", 99, func(i int) string { return fmt.Sprint(day(i).Format(time.DateOnly), ",", 2+2*(i%3)) }))
	spread := math.Exp(1.959964 / math.Sqrt(4*99))
	b.near(`lines("estimates").find((line) => line.startsWith("rate|n|")).split("|").slice(2).map(Number)`, 0.002, 4, math.Sqrt(4.0/99), 4/spread, 4*spread)
	b.near(`shapes("Fitted density of n", "dot").map(centre)[2]`, 0.001, 4, math.Exp(-4)*256/24)
	b.near(`d3.extent(points(shapes("Forecast", "area")[0]), (p) => p[1])`, 0.01, 1, 8)
	b.near(`d3.extent(points(shapes("Forecast", "area")[0]), (p) => p[0])`, 1e5, float64(day(99).UnixMilli()), float64(day(103).UnixMilli()))
	b.shows(`/Feb/.test(texts("[aria-label='x-axis tick label'] text", figure("Forecast")))`, "true")
	b.near(`centre(shapes("Autocorrelation of z_n", "dot")[2])`, 0.001, 3, 96.0/99)
	b.near(`centre(shapes("QQ plot of z_n", "dot")[49])`, 0.001, 0, 0.0783) // Φ⁻¹ of the middle of the step at 4
}

// The rows come from three round clusters.
func sweepDrawsItsWinner(t *testing.T, chromium context.Context) {
	random := rand.New(rand.NewPCG(2, 2))
	b := open(t, chromium, reported(t, "sweep", "x,y", 300, func(i int) string {
		return fmt.Sprint(float64(10*(i%3))+random.NormFloat64(), ",", float64(10*(i%3/2))+random.NormFloat64())
	}))
	const winner = "a rather long name for spherical with 3"
	b.shows(`all("h2").map((h) => h.firstChild.textContent).filter((h) => h.startsWith("train.m")).join()`, `train.m ,train.m["`+winner+`"] `)
	b.shows(`lines("Every instance").length`, "8")
	b.shows(`lines("Every instance").filter((line) => line.includes("★")).map((line) => line.replace(/[|][^|]*[.][^|]*/g, ""))`, "[★ "+winner+"|3|spherical|lowest bic]")
	b.shows(`texts(".legend text", figure("bic by components"))`, "full|spherical")
	b.near(`centre(shapes("bic by components", "dot", -2)[0]).map((v, i) => v - [0, texts(".headlines dd")][i])`, 0.3, 3, 0)
	b.shows(`lines("bics").length + " " + shapes("Gaussians over the data", "line").length`, "8 3")
	b.shows(`all("section").find((s) => s.textContent.includes("1000 instances")).querySelectorAll("tbody tr").length`, "1000")
}

// Each of 20 classes has 30 rows, but 7 of those of class 19 lie among those of class 18.
func manyClassesReadAnywhere(t *testing.T, chromium context.Context) {
	const markup = `</script></text></svg><b id=made>&amp;`
	b := open(t, chromium, reported(t, "classes", "x,y,class", 600, func(i int) string {
		class, place := i%20, i%20
		if class == 19 && i < 140 {
			place = 18
		}
		return fmt.Sprint(100*(place%5)+i%7, ",", 100*(place/5)+i%11, ",", strings.Replace(fmt.Sprint("c", class), "c0", markup, 1))
	}))
	b.shows(`document.getElementById("made") + " " + texts(".headlines dd")`, "null "+markup)
	b.shows(`shapes("Confusion matrix", "text").map((e) => e.firstChild.textContent).join()`, strings.Repeat("30,", 19)+"7,23")
	b.shows(`figure("Decision regions, with the true classes").querySelector("image").getBoundingClientRect().width > 250`, "true")
	b.shows(`lines("Commonest confusions")`, "[c19|c18|7|0.23]")
	b.shows(`new Set(shapes("Gaussians over the data", "dot").map((e) => e.getAttribute("d") + e.parentNode.getAttribute("fill"))).size`, "20")

	b.do(chromedp.EmulateViewport(390, 800))
	eventually(t, "narrow figures", func() bool {
		return b.value(`figure("Calibration").querySelector("svg").width.baseVal.value < 390 && document.body.ariaBusy === "false"`) == true
	})
	b.shows(`document.documentElement.scrollWidth`, "390")
	b.shows(`all("svg text").filter((e) => e.checkVisibility()).every((e) => parseFloat(getComputedStyle(e).fontSize) * e.getScreenCTM().a > 10.9 || e.getScreenCTM().b)`, "true")
	b.shows(`document.querySelector(".stages").innerText.includes("needs decision.d")`, "true")

	const colours = `getComputedStyle(document.body).backgroundColor + getComputedStyle(shapes("Confusion matrix", "text")[0]).fill`
	dark := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: dark}))
	b.shows(colours, "rgb(20, 24, 29)rgb(228, 232, 236)")
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print", Features: dark}))
	b.shows(colours, "rgb(255, 255, 255)rgb(31, 41, 51)")
	b.shows(`all("figure:has(svg)").every((f) => getComputedStyle(f).breakInside === "avoid" && f.offsetHeight < 1000 && f.querySelector("svg").clientWidth <= f.clientWidth)`, "true")
}

// tones makes a WAV file of faint noise with 0.3 s of each word's tone.
func tones(random *rand.Rand, words []string) string {
	const rate = 8000
	var samples []int16
	for _, word := range words {
		for i := range 3 * rate / 10 {
			hertz := map[string]float64{"low": 500, "high": 3000}[word]
			samples = append(samples, int16(10000*math.Sin(2*math.Pi*hertz*float64(i)/rate)+100*random.NormFloat64()))
		}
	}
	wav := []byte("RIFF")
	for _, part := range []any{
		uint32(36 + 2*len(samples)), []byte("WAVEfmt "), []uint32{16, 1 | 1<<16, rate, 2 * rate, 2 | 16<<16}, []byte("data"), uint32(2 * len(samples)), samples,
	} {
		wav = must(binary.Append(wav, binary.LittleEndian, part))
	}
	return string(wav)
}

func wordsLieUnderTheirSound(t *testing.T, chromium context.Context) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 3))
	lines := "file,words\n"
	for i, words := range []string{"low high low", "high low", "low high", "high low high"} {
		write(t, dir, fmt.Sprint(i, ".wav"), tones(random, strings.Fields(words)))
		lines += fmt.Sprint(i, ".wav,", words, "\n")
	}
	write(t, dir, "rows.csv", lines)
	write(t, dir, "main.hcl", string(must(os.ReadFile(absolute(t, root, "testdata", "reports", "alignment.hcl")))))
	succeed(t, dir, "baum", "report")
	b := open(t, chromium, dir)
	b.shows(`texts("[aria-label=text] text", figure("Alignment"))`, "low|high|low")
	b.near(`shapes("Alignment", "rect").map(span)`, 0.035, 0, 0.3, 0.3, 0.6, 0.6, 0.9)
	b.near(`["x", "width"].map((side) => d3.deviation(["image", ".brush rect"], (e) => figure("Alignment").querySelector(e).getBoundingClientRect()[side]))`, 1, 0, 0)
	b.value(`window.sound = Object.assign(new Image(), {src: figure("Alignment").querySelector("image").href.baseVal}); true`)
	eventually(t, "the spectrogram", func() bool { return b.value("sound.complete") == true })
	b.near(`[1 / 6, 1 / 2].map((when) => {
	  const canvas = new OffscreenCanvas(sound.width, sound.height).getContext("2d");
	  canvas.drawImage(sound, 0, 0);
	  const greys = canvas.getImageData(Math.round(when * sound.width), 0, 1, sound.height).data.filter((_, i) => i % 4 === 0);
	  return 4000 * (1 - (d3.minIndex(greys) + 0.5) / sound.height);
	})`, 100, 500, 3000)
}
