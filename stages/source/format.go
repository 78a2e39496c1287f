package source

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
)

// Extensions lists the endings of each type of source's files.
var Extensions = map[string][]string{
	"parquet": {".parquet", ".parq", ".pq"},
	"arrow":   {".arrow", ".arrows", ".feather", ".ipc"},
	"csv":     orPacked(".csv", ".tsv", ".txt", ".data", ".dat", ".tab", ".psv"),
	"wav":     {".wav", ".wave"},
	"fasta":   orPacked(".fasta", ".fa", ".fna", ".faa", ".fas", ".ffn", ".frn", ".fsa"),
	"conllu":  orPacked(".conllu"),
}

func orPacked(endings ...string) []string {
	for _, ending := range endings {
		endings = append(endings, ending+".gz")
	}
	return endings
}

func formatByName(name string) string {
	for format, endings := range Extensions {
		if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) }) {
			return format
		}
	}
	return ""
}

// FormatOf finds the type of source from the endings of a path, or of the files in it. Text files come last, since
// a folder of anything may hold a note.
func FormatOf(given, path string) (string, error) {
	if format := cmp.Or(given, formatByName(filepath.Clean(path))); format != "" {
		return format, nil
	}
	if _, err := os.Stat(path); err != nil && !strings.ContainsAny(path, "*?[{") {
		return "", err
	}
	for _, format := range []string{"parquet", "arrow", "wav", "fasta", "conllu", "csv"} {
		if files, err := plugins.FindFiles(".", path, Extensions[format]...); err == nil && formatByName(files[0].Name) == format {
			return format, nil
		}
	}
	return "", fmt.Errorf("the name of %s does not say what it holds; give --format parquet, arrow, csv, wav, fasta or conllu", path)
}
