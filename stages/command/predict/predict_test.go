package predict

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/stages/catalog"
	"github.com/baum-pipelines/baum/stages/decision"
	"github.com/baum-pipelines/baum/stages/source"
	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

// The classes lie so far apart that each posterior is 0 or 1.
const twoClasses = `{"format":"baum-model","version":1,"model":{"definition":{"model":"gaussian","arguments":{}},
"features":[{"name":"x"}],"classes":["low","high"],"priors":[0.5,0.5],
"parameters":[{"mean":[0],"covariance":[[1]]},{"mean":[100],"covariance":[[1]]}]}}`

const (
	rows    = "x\n1\n99\n"
	heading = "prediction,p_low,p_high\n"
	answers = heading + "low,1,0\nhigh,0,1\n"
)

// command is baum predict, in a folder with a model and some data.
func command(t *testing.T, in io.Reader, out io.Writer, arguments string) *cobra.Command {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"m.model": twoClasses, "d.csv": rows, "d.jsonl": "{\"x\":1}\n{\"x\":99}\n"} {
		sourcetest.Save(t, ".", name, text)
	}
	c := Command(catalog.Blocks(source.CSV, decision.MAP))
	c.SetArgs(strings.Fields("m.model " + arguments))
	c.SetIn(in)
	c.SetOut(out)
	c.SilenceErrors, c.SilenceUsage = true, true
	return c
}

func TestEachWayInGivesTheSameAnswers(t *testing.T) {
	for arguments, in := range map[string]string{"d.csv": "", "d.jsonl": "", "-": rows, "- --columns x": "1\n99\n", "- --format json": "{\"x\":1}\n{\"x\":99}"} {
		var out strings.Builder
		if err := command(t, strings.NewReader(in), &out, arguments).Execute(); err != nil || out.String() != answers {
			t.Errorf("%s gives %q and %v", arguments, out.String(), err)
		}
	}
}

func TestAnOutputIsWrittenButReplacesNoInput(t *testing.T) {
	if err := command(t, nil, io.Discard, "d.csv -o out.csv").Execute(); err != nil || sourcetest.Contents(t, "out.csv") != answers {
		t.Errorf("the output is not written: %v", err)
	}
	for arguments, words := range map[string]string{"d.csv -o ./d.csv": "holds the data", "d.csv -o out.txt": "must end in", "- --format wav": "a stream is"} {
		err := command(t, strings.NewReader(rows), io.Discard, arguments).Execute()
		if err == nil || !strings.Contains(err.Error(), words) || sourcetest.Contents(t, "d.csv") != rows {
			t.Errorf("%s gives %v", arguments, err)
		}
	}
}

func TestARowIsAnsweredWhileTheInputIsOpenAndAnInterruptEndsTheWait(t *testing.T) {
	in, send := io.Pipe()
	received, out := io.Pipe()
	defer send.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	c, ended := command(t, in, out, "-"), make(chan error, 1)
	go func() {
		ended <- c.ExecuteContext(ctx)
		in.Close()
		out.Close()
	}()
	if _, err := io.WriteString(send, "x\n99\n"); err != nil {
		t.Fatal(err, <-ended)
	}
	lines := bufio.NewReader(received)
	for _, want := range []string{heading, "high,0,1\n"} {
		if got, err := lines.ReadString('\n'); got != want {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	}
	interrupt()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("it ends with %v", err)
	}
}

func TestAWarningIsPrintedOnce(t *testing.T) {
	var out strings.Builder
	warn := warnOn(&out)
	for _, message := range []string{"a", "b", "a"} {
		warn(message)
	}
	if out.String() != "Warning: a\nWarning: b\n" {
		t.Errorf("it prints %q", out.String())
	}
}
