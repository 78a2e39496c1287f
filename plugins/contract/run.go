package contract

import (
	"fmt"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Run is what the engine lends a running stage.
type Run struct {
	Dir      string // that paths are relative to
	Registry Registry
	Observer Observer
	// Sources lists the results of the pipeline's source blocks. Only an [Artist] has it.
	Sources func() []*trees.Reference
}

// An Observer hears from a running stage, on any goroutine.
type Observer interface {
	Warn(message string)
	Progress(Progress)
	// Save keeps a tree until the stage finishes, and Load returns it to a run that resumes. Load gives nil for none.
	Save(name string, tree any)
	Load(name string) any
}

// Progress is one iteration of one of a stage's trainings.
type Progress struct {
	Task, Tasks      int // A stage has a task for each class and restart.
	Iteration, Limit int
	Objective        float64 // for each row
	Done             bool
	// Searching says that the task is looking for its start. Iteration and Limit then count passes over a sample.
	Searching bool
}

// Warnf reports something that the user should know, but that does not stop the stage.
func (r *Run) Warnf(format string, values ...any) { r.Observer.Warn(fmt.Sprintf(format, values...)) }

// Unobserved is an Observer that keeps nothing.
type Unobserved struct{}

// Warn implements [Observer].
func (Unobserved) Warn(string) {}

// Progress implements [Observer].
func (Unobserved) Progress(Progress) {}

// Save implements [Observer].
func (Unobserved) Save(string, any) {}

// Load implements [Observer].
func (Unobserved) Load(string) any { return nil }
