package engine

import (
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// watch checks that a stage has read the files of its key, and that its products can read no others later.
func (e *execution) watch(results any) error {
	if e.files == nil {
		return nil
	}
	for _, r := range trees.References(results) {
		product, _ := r.Load() // It is at hand.
		if lazy, ok := product.(contract.Lazy); ok {
			lazy.Watch(func() error { return e.stamp.Check(e.files) })
		}
	}
	files, err := e.reader.Reads(e.w.Pipeline.Dir) // One may have joined a folder or a glob.
	if err != nil {
		return err
	}
	return e.stamp.Check(files)
}

// checkInputs ends a run. A file that changed after one stage had read it may have given another stage other rows.
func (w *walk) checkInputs() {
	for _, e := range w.readers {
		if err := e.stamp.Check(e.files); err != nil && e.Status != Failed {
			w.report(e.Address, e.Block.Explain("An input changed", err)...)
		}
	}
}
