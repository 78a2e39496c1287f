package kernel

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The register allocator goes past the sixteenth register when it runs short, which only AVX-512 allows.
func TestAVX2KernelsUseOnlyAVX2(t *testing.T) {
	source, err := os.ReadFile("vector_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	beyond := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b`)
	seen := 0
	for _, function := range strings.Split(string(source), "TEXT ·")[1:] {
		if name, _, _ := strings.Cut(function, "("); strings.HasSuffix(name, "AVX2") {
			seen++
			if register := beyond.FindString(function); register != "" {
				t.Errorf("%s uses %s", name, register)
			}
		}
	}
	if seen == 0 {
		t.Error("found no AVX2 kernel")
	}
}
