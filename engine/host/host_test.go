package host

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/plugins/contract"
)

type echo struct {
	Text string `baum:"text,required"`
}

// The test binary doubles as a plugin.
func TestMain(m *testing.M) {
	if !IsPlugin() {
		os.Exit(m.Run())
	}
	Serve(contract.Registry{contract.Declare("echo", "", "", func(_ context.Context, run *contract.Run, a *echo) (echo, error) {
		switch a.Text {
		case "crash":
			_, _ = io.WriteString(os.NewFile(2, "stderr"), "out of luck\n")
			os.Exit(1)
		case "hang":
			time.Sleep(time.Hour)
		case "certificate":
			return echo{os.Getenv("PLUGIN_CLIENT_CERT")}, nil
		}
		run.Warnf("heard %s", a.Text)
		return *a, nil
	})})
}

type hearing struct {
	contract.Unobserved
	warnings chan string
}

func (h hearing) Warn(message string) { h.warnings <- message }

// start returns a plugin's process, and a way to have it echo.
func start(t *testing.T) (*process, func(text string) (string, error)) {
	executable, _ := os.Executable()
	h := new(Host)
	t.Cleanup(h.Close)
	registry, _, err := h.Start(nil, "odd", ".", contract.Executable{Path: executable, Timeout: 600})
	if err != nil {
		t.Fatal(err)
	}
	return h.processes[0], func(text string) (string, error) {
		observer := hearing{warnings: make(chan string, 1)}
		_, results, err := registry.Call(t.Context(), observer, "echo", "", map[string]any{"text": text})
		echoed, _ := results["text"].(string)
		if len(observer.warnings) > 0 {
			echoed += ", " + <-observer.warnings
		}
		return echoed, err
	}
}

func TestAStageRunsInAPluginUnderALongTemporaryFolder(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("deep", 30))
	if err := os.Mkdir(long, 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", long)
	_, echo := start(t)
	if got, err := echo("hello"); got != "hello, heard hello" {
		t.Error(got, err)
	}
	if got, err := echo("certificate"); !strings.Contains(got, "BEGIN CERTIFICATE") {
		t.Error("the plugin has no certificate to know its host by:", err)
	}
}

func TestACrashAndAHangNameThePlugin(t *testing.T) {
	for fault, want := range map[string]string{"crash": `plugin "odd" crashed; it said "out of luck"`, "hang": `plugin "odd" reported no progress`} {
		p, echo := start(t)
		if fault == "hang" {
			p.timeout = 50 * time.Millisecond // Only now, so that a slow start is no hang.
		}
		if _, err := echo(fault); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyTheLibrariesLinesAreLeftOut(t *testing.T) {
	var passed bytes.Buffer
	_, _ = io.WriteString(withoutNoise{&passed}, "mine\n2027/01/02 08:00:00 [ERR] yamux: Failed to write header: broken pipe\n[ERR] mine too\n")
	if passed.String() != "mine\n[ERR] mine too\n" {
		t.Errorf("%q", &passed)
	}
}
