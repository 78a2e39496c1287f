// Package report owns the HTML report: one page that needs no network. Its text and tables are written here, and
// the scripts in web draw its figures in the browser.
package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Signature stands near the start of every report.
const Signature = " · baum</title>"

//go:embed web/page.html.tmpl web/page.css web/*.js web/libraries
var web embed.FS

type page struct {
	Title, Version, Status, Date string

	Errors, Warnings []problem
	MoreErrors       int
	MoreWarnings     int
	Checks           []engine.Check
	Headlines        []fact
	Outputs          []*table
	Graph            graph
	Sections         []*section
	LeftOut          []string // sections

	Style    template.CSS
	Script   template.JS
	Digest   string // of the script, which is the only one that may run
	Licences string
}

// A problem is a diagnostic. An error's place is its file, line and snippet.
type problem struct{ Summary, Detail, Place string }

// Write writes the report of a run, however that ended.
func Write(ctx context.Context, path string, job *engine.Job, r *engine.Report, version string) error {
	const mostSections = 60
	absolute, _ := filepath.Abs(job.Path)
	p := &page{
		Title:   filepath.Base(strings.TrimSuffix(absolute, string(filepath.Separator)+"main.hcl")),
		Version: version, Status: r.Status, Date: time.Now().Format("2 January 2006, 15:04:05 MST"), Checks: r.Checks,
	}
	p.addProblems(r.Diagnostics, job.Pipeline.Files)
	p.addOutputs(r)
	blocks := byBlock(r.Stages)
	p.Graph = graphOf(blocks)
	if r.Status != engine.Interrupted && r.Status != engine.Invalid {
		p.Sections = sectionsOf(blocks, r)
	}
	for _, s := range p.Sections[min(mostSections, len(p.Sections)):] {
		p.LeftOut = append(p.LeftOut, s.Title)
	}
	p.Sections = p.Sections[:min(mostSections, len(p.Sections))]
	err := parallel.Each(ctx, len(p.Sections), func(i int) error {
		p.Sections[i].draw(ctx, job, r)
		return nil
	})
	if err != nil {
		p.Status, p.Sections = engine.Interrupted, nil
	}
	p.Sections = slices.DeleteFunc(p.Sections, (*section).isEmpty)
	p.fit()
	p.addAssets()
	layout := template.Must(template.ParseFS(web, "web/page.html.tmpl"))
	return disk.Write(path, func(w io.Writer) error { return layout.Execute(w, p) })
}

func (p *page) addProblems(diagnostics []engine.Diagnostic, files map[string]*hcl.File) {
	const mostErrors, mostWarnings = 50, 200
	for _, d := range diagnostics {
		switch isError := d.Source.Severity == hcl.DiagError; {
		case isError && len(p.Errors) < mostErrors:
			p.Errors = append(p.Errors, problem{d.Summary, d.Detail, placeOf(*d.Source, files)})
		case isError:
			p.MoreErrors++
		case len(p.Warnings) < mostWarnings:
			p.Warnings = append(p.Warnings, problem{Summary: d.Summary, Detail: d.Detail})
		default:
			p.MoreWarnings++
		}
	}
}

// placeOf is what the terminal shows between an error's summary and its detail.
func placeOf(d hcl.Diagnostic, files map[string]*hcl.File) string {
	var text strings.Builder
	d.Summary, d.Detail = "", ""
	_ = hcl.NewDiagnosticTextWriter(&text, files, 0, false).WriteDiagnostic(&d) // A builder does not fail.
	_, place, _ := strings.Cut(text.String(), "\n")
	return strings.TrimSpace(place)
}

// fit leaves out the largest figures and tables, until the page stays under 5 MB.
func (p *page) fit() {
	room := 3_700_000
	var all []*picture
	for _, s := range p.Sections {
		all = slices.Concat(all, s.Pictures, s.Parameters)
	}
	slices.SortStableFunc(all, func(a, b *picture) int { return cmp.Compare(a.size(), b.size()) })
	for _, one := range all {
		room -= one.size()
		if room < 0 {
			*one = picture{Title: one.Title, Note: "This is left out, to keep the page small. A report with --target has room for it."}
		}
	}
}

func (p *page) addAssets() {
	read := func(names ...string) (text string) {
		for _, name := range names {
			content, _ := web.ReadFile("web/" + name) // It is embedded.
			text += string(content) + "\n"
		}
		return strings.ReplaceAll(text, "\r\n", "\n") // A browser does so before it takes the digest.
	}
	script := read("libraries/d3.min.js", "libraries/plot.min.js", "marks.js", "plots.js", "timeline.js", "page.js")
	digest := sha256.Sum256([]byte(script))
	p.Script, p.Digest = template.JS(script), base64.StdEncoding.EncodeToString(digest[:])
	p.Style = template.CSS(read("page.css"))
	p.Licences = read("libraries/d3.LICENSE", "libraries/plot.LICENSE")
}

func byBlock(stages []*engine.Stage) (blocks [][]*engine.Stage) {
	for i, stage := range stages {
		if i == 0 || stage.Block != stages[i-1].Block {
			blocks = append(blocks, nil)
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], stage)
	}
	return blocks
}
