package schema

import (
	"bytes"
	"os"
	"slices"

	"github.com/baum-pipelines/baum/plugins/disk"
)

// readFile is the function file. Every call for a path gives the same text, even if the file changes meanwhile.
func (p *Pipeline) readFile(path string) (any, error) {
	path = disk.Resolve(p.Dir, path)
	if text, known := p.texts.Load(path); known {
		return text, nil
	}
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _ := p.texts.LoadOrStore(path, string(bytes.TrimPrefix(contents, []byte("\ufeff"))))
	return text, nil
}

// FilesRead lists what the function file has read so far.
func (p *Pipeline) FilesRead() (paths []string) {
	for path := range p.texts.Range {
		paths = append(paths, path.(string))
	}
	slices.Sort(paths)
	return paths
}
