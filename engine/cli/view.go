package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/trees"
)

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// A view prints a report for people: results to standard output, and the rest to standard error.
type view struct {
	out, errors io.Writer
	files       map[string]*hcl.File
	colour      bool
}

func newView(c *cobra.Command, job *engine.Job) view {
	return view{c.OutOrStdout(), c.ErrOrStderr(), job.Pipeline.Files, isTerminal(c.ErrOrStderr()) && os.Getenv("NO_COLOR") == ""}
}

// A remark is some text about a place in the pipeline.
type remark struct{ place, text string }

// remarks prints each text once, with its places, since the instances of a sweep often say the same.
func (v view) remarks(title, rest string, all []remark) {
	const mostTexts, mostPlaces = 10, 4
	var texts []string
	about := map[string][]string{}
	for _, r := range all {
		if about[r.text] == nil {
			texts = append(texts, r.text)
		}
		about[r.text] = append(about[r.text], r.place)
	}
	for _, text := range texts[:min(mostTexts, len(texts))] {
		places := about[text]
		if len(places) > mostPlaces {
			places = append(places[:mostPlaces], fmt.Sprintf("and %d more", len(places)-mostPlaces))
		}
		fmt.Fprintf(v.errors, "%s %s: %s\n\n", title, strings.Join(places, ", "), text)
	}
	if len(texts) > mostTexts {
		fmt.Fprintf(v.errors, "There are %d more %s.\n\n", len(texts)-mostTexts, rest)
	}
}

// notes prints the result note of each stage that has one.
func (v view) notes(r *engine.Report) {
	var notes []remark
	for _, stage := range r.Stages {
		reference, ok := stage.Results.(*trees.Reference)
		if !ok {
			continue
		}
		if note, ok := reference.Attributes["note"].(string); ok {
			notes = append(notes, remark{stage.Address, printable(note) + "."})
		}
	}
	v.remarks("Note:", "notes; baum show prints each", notes)
}

func (v view) diagnostics(r *engine.Report) {
	var warnings []remark
	for _, d := range r.Diagnostics {
		if d.Source.Severity == hcl.DiagWarning {
			warnings = append(warnings, remark{d.Summary, d.Detail})
		}
	}
	v.remarks(v.paint("33", "Warning:"), "warnings; --json lists them all", warnings)
	writer := hcl.NewDiagnosticTextWriter(v.errors, v.files, 110, v.colour)
	for _, d := range r.Diagnostics {
		if d.Source.Severity == hcl.DiagError {
			_ = writer.WriteDiagnostic(d.Source)
		}
	}
}

func (v view) paint(code, text string) string {
	if v.colour {
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	return text
}

func (v view) run(r *engine.Report, took time.Duration) {
	if len(r.Stages) > 0 {
		fmt.Fprintln(v.errors)
	}
	v.notes(r)
	v.diagnostics(r)
	if r.Status == engine.Invalid {
		return
	}
	v.values(r.OutputNames, r.Outputs)
	stages, checks := map[string]int{}, map[string]int{}
	for _, stage := range r.Stages {
		stages[stage.Status]++
	}
	for _, check := range r.Checks {
		checks[check.Status]++
	}
	verdict := v.paint("31", cmp.Or(map[string]string{engine.Interrupted: "Interrupted", engine.Drifted: "Drifted"}[r.Status], "Failed"))
	if r.Status == engine.OK {
		verdict = v.paint("32", "Done")
	}
	fmt.Fprintf(v.errors, "\n%s in %s.%s%s\n", verdict, seconds(took.Seconds()),
		counts("Stages", stages, engine.Ran, engine.Cached, engine.Failed, engine.Skipped), counts("Checks", checks, engine.Passed, engine.Failed, engine.Skipped))
}

func counts(title string, byStatus map[string]int, order ...string) string {
	var parts []string
	for _, status := range order {
		if byStatus[status] > 0 {
			parts = append(parts, fmt.Sprint(byStatus[status], " ", status))
		}
	}
	if parts == nil {
		return ""
	}
	return " " + title + ": " + strings.Join(parts, ", ") + "."
}

func seconds(count float64) string {
	if count < 60 {
		return fmt.Sprintf("%.2fs", count)
	}
	return (time.Duration(count) * time.Second).String()
}

func (v view) plan(r *engine.Report) {
	table, statuses := tabwriter.NewWriter(v.out, 0, 0, 2, ' ', 0), map[string]int{}
	words := map[string]string{engine.Stale: "will run", engine.Waiting: "may run"}
	for _, stage := range r.Stages {
		status := cmp.Or(words[stage.Status], stage.Status)
		statuses[status]++
		if stage.Status != engine.Cached {
			fmt.Fprintf(table, "%s\t%s\t%s\n", status, stage.Address, stage.Reason)
		}
	}
	table.Flush()
	fmt.Fprintln(v.out, strings.TrimSpace(cmp.Or(counts("Stages", statuses, "will run", "may run", engine.Cached, engine.Failed), "There are no stages.")))
}
