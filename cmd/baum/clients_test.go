//go:build servers && unix

package main

import (
	"fmt"
	"strings"
	"testing"
)

// Each example prints how many predictions equal the label.
func TestServerPythonAndRPassDataFrames(t *testing.T) {
	dir, read := servingDir(t)
	s, right := serve(t, dir, "species.model"), 0
	for line := range strings.Lines(read("classified.csv")) {
		if species, _, _ := strings.Cut(line, ","); strings.Contains(line, ","+species+",") {
			right++
		}
	}
	for language, program := range map[string]string{"python": "python", "r": "Rscript"} {
		examples := servingBlocks(language)
		if len(examples) == 0 {
			t.Error("there is no example in", language)
		}
		for _, example := range examples {
			write(t, dir, "example", strings.ReplaceAll(example, "127.0.0.1:8080", s.address))
			if got := do(t, dir, absolute(t, root, ".tools", "clients", "bin", program), "example"); strings.TrimSpace(got) != fmt.Sprint(right) {
				t.Errorf("%s\nprints %s, not %d", example, got, right)
			}
		}
	}
}
