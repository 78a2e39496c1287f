package table

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins"
)

// Files is embedded in the arguments of every source of data.
type Files struct {
	Path       string `baum:"path,required" help:"A file, a glob or a folder. Folders named key=value below it become columns."`
	Pattern    string `baum:"pattern" help:"Makes columns of the files' names, as in \"{digit}_{speaker}_{index}.wav\"."`
	Metadata   string `baum:"metadata" help:"A CSV, Parquet or Arrow file with more columns. Its lines are matched by the source's sequence column, a FASTA record's id, or else the column file."`
	Label      string `baum:"label" help:"The column with each row's class or state."`
	Transcript string `baum:"transcript" help:"The column with each sequence's words, between blanks. A table repeats it on each row."`
}

// Common returns the arguments that all sources of data share.
func (f *Files) Common() *Files { return f }

// Find lists the files of data and then, if there is one, the file of metadata.
func (f *Files) Find(dir string, extensions ...string) ([]plugins.File, error) {
	files, err := plugins.FindFiles(dir, f.Path, extensions...)
	if err != nil || f.Metadata == "" {
		return files, err
	}
	metadata, err := plugins.FindFiles(dir, f.Metadata)
	if err != nil || len(metadata) != 1 {
		return nil, plugins.Invalid("metadata", "must be one file, but %q matches %d; paths start at the pipeline's folder", f.Metadata, len(metadata))
	}
	files = slices.DeleteFunc(files, func(file plugins.File) bool { return file.Path == metadata[0].Path })
	if len(files) == 0 {
		return nil, plugins.Invalid("metadata", "is the only file that path matches")
	}
	return append(files, metadata[0]), nil
}
