package kernel

import (
	"os"
	"os/exec"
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

// The generator encodes NEON's arithmetic itself, and says in a comment what it meant.
func TestNEONEncodingsAreLLVMs(t *testing.T) {
	if _, err := exec.LookPath("llvm-mc"); err != nil {
		t.Skip(err)
	}
	source, err := os.ReadFile("vector_arm64.s")
	if err != nil {
		t.Fatal(err)
	}
	words := regexp.MustCompile(`WORD \$0x(\w+) // (.*\n)`).FindAllStringSubmatch(string(source), -1)
	var meant strings.Builder
	for _, word := range words {
		meant.WriteString(word[2])
	}
	assembler := exec.CommandContext(t.Context(), "llvm-mc", "-triple=aarch64", "-show-encoding")
	assembler.Stdin = strings.NewReader(meant.String())
	listing, err := assembler.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %.1000s", err, listing)
	}
	encodings := regexp.MustCompile(`encoding: \[0x(..),0x(..),0x(..),0x(..)]`).FindAllStringSubmatch(string(listing), -1)
	if count := strings.Count(string(source), "WORD"); count == 0 || len(encodings) != count {
		t.Fatalf("%d encodings for %d words", len(encodings), count)
	}
	for i, bytes := range encodings {
		if want := bytes[4] + bytes[3] + bytes[2] + bytes[1]; words[i][1] != want {
			t.Fatalf("want 0x%s: %s", want, words[i][0])
		}
	}
}
