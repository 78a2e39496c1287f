//go:build unix

package disk

import (
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, want %q (%v)", path, got, want, err)
	}
}

func TestAWriteGoesThroughLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("store/deep", 0o777), os.WriteFile("store/old", nil, 0o666),
		os.Symlink("store/old", "link"), os.Symlink("store/deep", "folder"), os.Symlink("../new/file", "store/deep/dangling"))
	check(t, WriteBytes("link", []byte("a")), WriteBytes("folder/dangling", []byte("b")))
	holds(t, "store/old", "a")
	holds(t, "store/new/file", "b")
	for _, link := range []string{"link", "folder/dangling"} {
		if _, err := os.Readlink(link); err != nil {
			t.Error(link, "is no longer a link")
		}
	}
	check(t, os.Symlink("loop", "loop"))
	if WriteBytes("loop", nil) == nil {
		t.Error("a link to itself was written")
	}
}

func TestANewFileFollowsTheUmaskAndAnOldOneKeepsItsMode(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	check(t, os.WriteFile("old", nil, 0o600), os.Chmod("old", 0o604), WriteBytes("old", nil), WriteBytes("new", nil))
	for name, want := range map[string]os.FileMode{"old": 0o604, "new": 0o640} {
		if info, _ := os.Stat(name); info.Mode() != want {
			t.Errorf("%s has the mode %v, want %v", name, info.Mode(), want)
		}
	}
}

func TestAWriteGoesIntoAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("pipe", 0o666))
	written := make(chan error)
	go func() { written <- WriteBytes("pipe", []byte("rows")) }()
	holds(t, "pipe", "rows")
	check(t, <-written)
	if !IsStream("pipe") {
		t.Error("the pipe was replaced")
	}
}

func TestAFailedWriteLeavesOnlyTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, WriteBytes("file", []byte("old")))
	failure := errors.New("no space")
	err := Write("file", func(w io.Writer) error {
		_, _ = io.WriteString(w, "new")
		holds(t, "file", "old")
		return failure
	})
	holds(t, "file", "old")
	if entries, _ := os.ReadDir("."); !errors.Is(err, failure) || len(entries) != 1 {
		t.Error(err, entries)
	}
}

func TestAGuardKnowsAFileByAnyName(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("data", 0o777), os.WriteFile("data/rows", nil, 0o666), os.WriteFile("data/other", nil, 0o666),
		os.Link("data/rows", "hard"), os.Symlink("data/rows", "soft"), os.Symlink("data", "folder"), os.Symlink("data/out", "dangling"))
	var g Guard
	g.Reads("data/rows", "a source reads")
	check(t, g.Writes("data/out", "an export writes"), g.Writes("data/other", "--report writes"))
	check(t, g.Writes(os.DevNull, "--trace writes"), g.Writes(os.DevNull, "--junit writes"))
	refused := func(want string, paths ...string) {
		for _, path := range paths {
			if err := g.Writes(path, "another writes"); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", path, err, want)
			}
		}
	}
	refused("data/rows, which a source reads", "data/rows", "./data/../data/rows", "hard", "soft", "folder/rows")
	refused("data/out, which an export writes", "dangling", "folder/out")
	check(t, WriteBytes("data/out", nil), g.Writes("data/out", "an export writes"))
	refused("which an export writes", "folder/out")
}

func TestFindGivesNaturalOrderAndLeavesOutWhatIsHidden(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"part-10.csv", "part-2.csv", ".part-3.csv", "_done.csv", "year=1/a.csv"} {
		check(t, WriteBytes("data/"+name, nil))
	}
	for path, want := range map[string]string{"data": "part-2.csv part-10.csv year=1/a.csv", "data/p*": "part-2.csv part-10.csv", "data/_*": "_done.csv"} {
		files, err := Find(".", path, ".csv")
		var names []string
		for _, file := range files {
			names = append(names, file.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s gives %q, want %q (%v)", path, got, want, err)
		}
	}
	if _, err := Find(".", "date"); err == nil || !strings.Contains(err.Error(), `Did you mean "data"?`) {
		t.Error(err)
	}
}
