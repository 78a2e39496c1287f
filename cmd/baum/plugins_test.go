//go:build unix

package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func build(t testing.TB, dir, source, name string) string {
	t.Helper()
	do(t, source, "go", "build", "-ldflags=-s -w", "-o", absolute(t, dir, name), ".")
	return absolute(t, dir, name)
}

// bothWays runs a pipeline with a plugin as a process and compiled in.
func bothWays(t *testing.T, dir, executable string) {
	t.Helper()
	apart, within := succeed(t, dir, "baum", "run"), succeed(t, dir, executable, "run", "--no-cache")
	if !maps.Equal(apart.digests(), within.digests()) {
		t.Fatalf("the digests differ:\n%s\n%s", apart.said, within.said)
	}
	if again := succeed(t, dir, "baum", "run"); strings.Contains(again.said, `"status":"ran"`) {
		t.Error("want every stage cached:", again.said)
	}
}

func TestANewPluginWorksAsItStandsAndAsTheDocsChangeIt(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	do(t, scratch, "baum", "plugin", "new", "rayleigh", "--checkout", absolute(t, root))
	dir := filepath.Join(scratch, "rayleigh")
	do(t, dir, "go", "test")
	bothWays(t, dir, build(t, dir, dir, "rayleigh"))

	files := regexp.MustCompile("(?s)`([a-z_]+\\.(?:go|hcl))`:\n\n```[a-z]+\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(root, "docs", "plugins.md")))), -1)
	if len(files) < 3 {
		t.Fatal("the tutorial has too few files")
	}
	for _, file := range files {
		write(t, dir, file[1], file[2])
	}
	do(t, dir, "go", "test")
	bothWays(t, dir, build(t, dir, dir, "rayleigh"))
}

func TestExamplePlugins(t *testing.T) {
	t.Parallel()
	for _, source := range glob(t, "examples", "plugins", "*") {
		dir := t.TempDir()
		write(t, dir, "main.hcl", string(must(os.ReadFile(filepath.Join(source, "main.hcl")))))
		bothWays(t, dir, build(t, dir, source, "plugin"))
	}
}

func TestEveryKindOfBlockIsPluggableAndFaultsAreNamed(t *testing.T) {
	t.Parallel()
	dir, source := t.TempDir(), filepath.Join(root, "testdata", "plugin")
	write(t, dir, "main.hcl", string(must(os.ReadFile(filepath.Join(source, "main.hcl")))))
	write(t, dir, "numbers.txt", "1 2 4 8 3 9 27 81")
	bothWays(t, dir, build(t, dir, source, "plugin"))
	if lock := string(must(os.ReadFile(filepath.Join(dir, "baum.lock")))); !regexp.MustCompile(`"odd": "[0-9a-f]{64}"`).MatchString(lock) {
		t.Error("the lock file lacks the checksum:", lock)
	}
	for fault, want := range map[string]string{
		"crash": `plugin \"odd\" crashed; it said \"out of luck\"`,
		"nan":   `gave the log-density NaN`,
	} {
		if r := attempt(t, dir, "baum", "run", "--var", "fault="+fault); r.exit != 1 || !strings.Contains(r.said, want) || !strings.Contains(r.said, `plugin \"odd\"`) || strings.Contains(r.said, "yamux") {
			t.Errorf("%s: %s", fault, r.said)
		}
		waitUntilGone(t, dir)
	}

	signalWhen(start(t, command(t, dir, "baum", "run", "--var", "fault=hang")), os.Kill, func() bool { return len(matching(dir, "hanging")) > 0 })
	waitUntilGone(t, dir)

	_ = os.Remove(filepath.Join(dir, "plugin")) // The last of its threads may still hold the file.
	write(t, dir, "script", "#!/bin/sh\necho $$ > pid\necho '1|99|unix|nowhere|netrpc'\nexec sleep 600\n")
	do(t, dir, "install", "script", "plugin") // A file that this process wrote could be open in a child that another test has just forked.
	if r := attempt(t, dir, "baum", "run"); r.exit != 2 || !strings.Contains(r.said, `plugin \"odd\" does not start as a baum plugin of protocol version 1: incompatible API version`) {
		t.Error(r.said)
	}
	waitUntilGone(t, dir)
}

// waitUntilGone waits for the last plugin that ran in a folder to end. One that only awaits its reaper has.
func waitUntilGone(t *testing.T, dir string) {
	t.Helper()
	pid := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dir, "pid")))))
	_ = os.Remove(filepath.Join(dir, "hanging"))
	for {
		state, _ := os.ReadFile(filepath.Join("/proc", pid, "stat"))
		if syscall.Kill(must(strconv.Atoi(pid)), 0) != nil || strings.Contains(string(state), ") Z ") {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
