package engine

import (
	"fmt"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// unchanged fails if some files are not those that the stage's key was made from.
func (e *execution) unchanged(files []disk.File) error {
	if e.files == nil {
		return nil
	}
	if stamp, err := cache.StampOf(files); err == nil && stamp.Digest == e.stamp.Digest {
		return nil
	}
	which := e.files[0].Path
	if len(e.files) > 1 {
		which = "one of the files of " + e.Address
	}
	return fmt.Errorf("%s changed during the run; run again once it has stopped changing", which)
}

// watch checks that a stage has read the files of its key, and that its products can read no others later.
func (e *execution) watch(results any) error {
	if e.files == nil {
		return nil
	}
	for _, r := range trees.References(results) {
		product, _ := r.Load() // It is at hand.
		if lazy, ok := product.(contract.Lazy); ok {
			lazy.Watch(func() error { return e.unchanged(e.files) })
		}
	}
	return e.stillFinds()
}

// stillFinds also notices a file that has joined a folder or a glob.
func (e *execution) stillFinds() error {
	if e.files == nil {
		return nil
	}
	files, err := e.reader.Reads(e.w.Pipeline.Dir)
	if err != nil {
		return err
	}
	return e.unchanged(files)
}

// checkInputs ends a run. A file that changed after one stage had read it may have given another stage other rows.
func (w *walk) checkInputs() {
	for _, e := range w.readers {
		if err := e.unchanged(e.files); err != nil && e.Status != Failed {
			w.report(e.Address, e.Block.Explain("An input changed", err)...)
		}
	}
}
