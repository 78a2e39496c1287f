package cache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/disk"
)

const item = Results + "0123456789abcdef0123456789abcdef"

func write(t *testing.T, path string, contents []byte) {
	t.Helper()
	if err := os.WriteFile(path, contents, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestAnyDamageMakesAnItemAbsent(t *testing.T) {
	dir := t.TempDir()
	c, path := Cache{Dir(dir)}, filepath.Join(dir, item)
	var got []float64
	if err := c.Put(t.Context(), item, []float64{1.5, 2.25}); err != nil || !c.Get(t.Context(), item, &got) || got[1] != 2.25 {
		t.Fatal(got, err)
	}
	sound, _ := os.ReadFile(path)
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, sound[:i]} {
			write(t, path, damaged)
			if c.Get(t.Context(), item, &got) {
				t.Fatalf("damage at byte %d passed", i)
			}
		}
	}
	write(t, path+"0", sound)
	if c.Get(t.Context(), item+"0", &got) {
		t.Error("an item passed under another's name")
	}
}

func TestItemsAreOnlyTheStoresOwn(t *testing.T) {
	dir := Dir(t.TempDir())
	if err := dir.Put(t.Context(), item, []byte("four")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(string(dir), Results, "thesis.pdf"), nil)
	if items := dir.Items(); len(items) != 1 || items[0].Name != item || items[0].Size != 4 {
		t.Error(items)
	}
}

func TestAFilesDigestFollowsItsContentsAndNotItsPlace(t *testing.T) {
	digestOf := func(last byte) string {
		contents := make([]byte, blockSize+1)
		contents[blockSize] = last
		path := filepath.Join(t.TempDir(), "rows")
		write(t, path, contents)
		digest, _, err := Cache{}.DigestFiles(t.Context(), []disk.File{{Path: path, Name: "rows"}})
		if err != nil {
			t.Fatal(err)
		}
		return digest
	}
	if first := digestOf(0); first != digestOf(0) || first == digestOf(1) {
		t.Error("want the same digest for the same contents only")
	}
}

func TestCheckpointsOutlastAProcessUntilTheyAreDropped(t *testing.T) {
	dir := Dir(t.TempDir())
	stage := func(key string) *Progress { return &Progress{Cache: Cache{dir}, Key: key} }
	stage("a").Save(t.Context(), "em", 3.0)
	resumed := stage("a")
	if resumed.Load(t.Context(), "em") != 3.0 || stage("b").Load(t.Context(), "em") != nil {
		t.Fatal("want the checkpoint under its own key only")
	}
	resumed.Drop(t.Context())
	if left := dir.Items(); len(left) > 0 {
		t.Error(left)
	}
}
