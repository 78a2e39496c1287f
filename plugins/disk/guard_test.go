package disk_test

import (
	"os"
	"testing"

	"github.com/baum-pipelines/baum/plugins/disk"
)

func TestNoDetourReachesAnInput(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("rows.csv", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	stream, err := os.Open("rows.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	var named, streamed disk.Guard
	named.Reads("rows.csv", "holds the data")
	streamed.ReadsStream(stream, "standard input", "holds the data")
	for _, guard := range []*disk.Guard{&named, &streamed} {
		for _, path := range []string{"rows.csv", "missing/../rows.csv", "rows.csv/", "rows.csv/.", "rows.csv/x/.."} {
			if guard.Writes(path, "--report writes") == nil {
				t.Errorf("%s may be written", path)
			}
		}
		if err := guard.Writes("missing/rows.csv", "--report writes"); err != nil {
			t.Error(err)
		}
	}
}
