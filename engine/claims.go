package engine

import (
	"path/filepath"

	"github.com/baum-pipelines/baum/engine/lock"
	"github.com/baum-pipelines/baum/plugins/blame"
)

// claimPaths keeps a stage from writing over a file that the pipeline reads, or that another stage writes.
func (e *execution) claimPaths() (err error) {
	w := e.w
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, file := range e.files {
		w.claim(file.Path, e.Address+" reads")
	}
	if e.writes == "" {
		return nil
	}
	if !w.surveyed {
		w.claimInputs()
	}
	if other := w.claim(e.writes, e.Address+" writes"); other != "" {
		return blame.Invalid("path", "would replace %s, which %s; choose another name", e.writes, other)
	}
	return nil
}

// claimInputs covers the sources that have not started yet, or that this run leaves out.
func (w *walk) claimInputs() {
	w.surveyed = true
	w.claim(lock.PathFor(w.Path), "is the lock file")
	for name := range w.Pipeline.Files {
		w.claim(name, "is a part of the pipeline")
	}
	for address, reader := range w.readers {
		files, _ := reader.Reads(w.Pipeline.Dir) // The stage itself reports what it cannot find.
		for _, file := range files {
			w.claim(file.Path, address+" reads")
		}
	}
}

// claim notes a use of a file, unless it has one, which it then returns.
func (w *walk) claim(path, use string) (earlier string) {
	path, _ = filepath.Abs(path)
	if earlier = w.claims[path]; earlier == "" {
		w.claims[path] = use
	}
	return earlier
}
