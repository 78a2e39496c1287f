package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStandardOutputIsNeverAppendedToAnInput(t *testing.T) {
	const rows = "x\n1\n2\n4\n"
	dir := t.TempDir()
	write(t, dir, "d.csv", rows)
	write(t, dir, "main.hcl", `
source "csv" "rows" {
  path     = "d.csv"
  features = ["x"]
}
model "gaussian" "m" {}
train "m" {
  model = model.m
  data  = source.rows
}
export "model" "m" {
  model = train.m
  path  = "m.model"
}
`)
	do(t, dir, "baum", "run")
	for _, line := range []string{"run", "run --json", "predict m.model d.csv", "predict m.model -"} {
		for name, refused := range map[string]bool{"d.csv": true, "other.txt": false} {
			in := must(os.Open(filepath.Join(dir, "d.csv")))
			out := must(os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666))
			c := command(t, dir, "baum", strings.Fields(line)...)
			c.Stdin, c.Stdout = in, out
			err := c.Run()
			in.Close()
			out.Close()
			if (err != nil) != refused || strings.Contains(fmt.Sprint(c.Stderr), "standard output goes to") != refused {
				t.Errorf("%s >> %s gives %v: %s", line, name, err, c.Stderr)
			}
			if now := string(must(os.ReadFile(in.Name()))); now != rows {
				t.Fatalf("%s >> %s leaves %q", line, name, now)
			}
		}
	}
}
