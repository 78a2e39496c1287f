// Package stamp owns telling whether files have changed, without reading them.
package stamp

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/djherbis/times"

	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Stamp changes whenever one of some files does.
type Stamp struct {
	Digest  string
	Settled bool // No file is so new that a change could leave its times as they are.
}

// Of looks at some files.
func Of(files []disk.File) (Stamp, error) {
	const clockGrain = 2 * time.Second
	facts, settled := make([]any, 0, len(files)), true
	for _, file := range files {
		info, err := os.Stat(file.Path)
		if err != nil {
			return Stamp{}, err
		}
		if !info.Mode().IsRegular() {
			settled = false
			continue // A pipe's times change as it is read.
		}
		path, _ := filepath.Abs(file.Path)
		changed := info.ModTime()
		if t := times.Get(info); t.HasChangeTime() { // Unlike the other, no program can set this one back.
			changed = t.ChangeTime()
		}
		facts = append(facts, []any{path, file.Name, info.Size(), info.ModTime().UnixNano(), changed.UnixNano()})
		settled = settled && time.Since(changed) > clockGrain
	}
	return Stamp{trees.Digest(facts), settled}, nil
}

// Check fails unless some files are those of the stamp, and are as they were.
func (s Stamp) Check(files []disk.File) error {
	if now, err := Of(files); err == nil && now.Digest == s.Digest {
		return nil
	}
	which := "one of the files"
	if len(files) == 1 {
		which = files[0].Path
	} else if len(files) > 1 {
		which += " from " + files[0].Path + " to " + files[len(files)-1].Path
	}
	return fmt.Errorf("%s changed during the run; run again once it has stopped changing", which)
}
