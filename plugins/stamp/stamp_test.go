package stamp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/disk"
)

func TestAStampNoticesAChangedOrMissingFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	files := []disk.File{{Name: "rows.csv", Path: path}}
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("x\n1\n")
	s, err := Of(files)
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Check(files); err != nil {
		t.Errorf("an untouched file gives %v", err)
	}
	write("x\n1\n2\n")
	if err := s.Check(files); err == nil || !strings.Contains(err.Error(), "rows.csv changed") {
		t.Errorf("a longer file gives %v", err)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if s.Check(files) == nil {
		t.Error("a missing file goes unnoticed")
	}
}
