package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/baum-pipelines/baum/schema"
)

// How a run can end.
const (
	OK          = "ok"
	StageFailed = "failed"
	Invalid     = "invalid"
	CheckFailed = "check_failed"
	Drifted     = "drifted"
	Interrupted = "interrupted"
)

// A Report is all that a run found. People and programs get views of the same one.
type Report struct {
	Status      string         `json:"status"`
	Outputs     map[string]any `json:"outputs"`
	Checks      []Check        `json:"checks"`
	Diagnostics []Diagnostic   `json:"diagnostics"`
	Stages      []*Stage       `json:"stages"`

	OutputNames []string `json:"-"` // as they are written
}

// A Check is the outcome of a check block: passed, failed or skipped.
type Check struct {
	Name    string `json:"name"`
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
}

// Passed is the status of a check that holds.
const Passed = "passed"

// A Diagnostic is a warning or an error.
type Diagnostic struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	Address  string `json:"address"`
	File     string `json:"file"`
	Line     int    `json:"line"`

	Source *hcl.Diagnostic `json:"-"`
}

// NewReport reports on a pipeline that has not run.
func NewReport(diagnostics hcl.Diagnostics) *Report {
	r := &Report{Status: OK, Outputs: map[string]any{}, Checks: []Check{}, Diagnostics: []Diagnostic{}, Stages: []*Stage{}}
	r.Add(Invalid, diagnostics...)
	return r
}

// Add adds diagnostics. An error among them gives the report a status, unless it has one other than ok.
func (r *Report) Add(status string, diagnostics ...*hcl.Diagnostic) {
	for _, source := range diagnostics {
		d := Diagnostic{Severity: "warning", Summary: source.Summary, Detail: source.Detail, Source: source}
		d.Address, _ = source.Extra.(string)
		if source.Subject != nil {
			d.File, d.Line = source.Subject.Filename, source.Subject.Start.Line
		}
		if source.Severity == hcl.DiagError {
			d.Severity = "error"
			if r.Status == OK {
				r.Status = status
			}
		}
		r.Diagnostics = append(r.Diagnostics, d)
	}
}

// Warning makes a warning that has no place.
func Warning(summary string, err error) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: summary, Detail: err.Error() + "."}
}

// ExitCode is the process's exit status.
func (r *Report) ExitCode() int {
	return map[string]int{StageFailed: 1, Invalid: 2, CheckFailed: 3, Drifted: 3, Interrupted: 130}[r.Status]
}

// tidy sorts diagnostics by place, and keeps one of those that instances share.
func tidy(diagnostics hcl.Diagnostics) hcl.Diagnostics {
	place := func(d *hcl.Diagnostic) *hcl.Range { return cmp.Or(d.Subject, &hcl.Range{}) }
	address := func(d *hcl.Diagnostic) string { text, _ := d.Extra.(string); return text }
	compare := func(a, b *hcl.Diagnostic) int {
		return cmp.Or(cmp.Compare(place(a).Filename, place(b).Filename), place(a).Start.Byte-place(b).Start.Byte, cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	slices.SortFunc(diagnostics, func(a, b *hcl.Diagnostic) int { return cmp.Or(compare(a, b), cmp.Compare(address(a), address(b))) })
	return slices.CompactFunc(diagnostics, func(a, b *hcl.Diagnostic) bool { return compare(a, b) == 0 })
}

// summarize reports on a walk as it stands.
func (w *walk) summarize() *Report {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	r := NewReport(nil)
	r.Outputs = maps.Clone(w.outputs)
	r.Add(StageFailed, tidy(slices.Clone(w.diagnostics))...)
	for _, b := range w.blocks {
		for _, stage := range w.stages[b] {
			if stage != nil {
				r.Stages = append(r.Stages, stage)
			}
		}
		if _, known := r.Outputs[b.Name]; known && b.Kind == schema.Output {
			r.OutputNames = append(r.OutputNames, b.Name)
		}
		if b.Kind == schema.Check && w.mode == running {
			r.addCheck(b, w.verdicts[b])
		}
	}
	return r
}

func (r *Report) addCheck(b *schema.Block, verdict schema.Verdict) {
	check := Check{Name: b.Name, Status: Skipped}
	if verdict.Holds {
		check.Status = Passed
	} else if verdict.Known {
		check.Status, check.Message = Failed, verdict.Message
		failure := schema.Mistake(b.Locate("condition"), "Check "+b.Name+" failed", "%s", verdict.Message)
		failure.Extra = b.Address
		r.Add(CheckFailed, failure)
	}
	r.Checks = append(r.Checks, check)
}
