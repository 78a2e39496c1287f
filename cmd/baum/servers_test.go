//go:build servers

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// portsTried keeps two servers from getting one port.
var portsTried atomic.Int32

// freeAddress stays below the ports that the system hands out, one of which another program could take meanwhile.
func freeAddress(t testing.TB) string {
	const first, count = 10_000, 10_000
	for range count {
		address := fmt.Sprint("127.0.0.1:", first+(os.Getpid()*100+int(portsTried.Add(1)))%count)
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

func portOf(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

// A daemon runs until it is killed or the test ends.
type daemon struct {
	*exec.Cmd
	log string
}

func launch(t testing.TB, program string, arguments ...string) daemon {
	t.Helper()
	d := daemon{exec.CommandContext(t.Context(), program, arguments...), filepath.Join(t.TempDir(), "log")}
	log := must(os.Create(d.log))
	defer log.Close()
	d.Dir, d.Stdout, d.Stderr = t.TempDir(), log, log
	if d.Start() != nil {
		t.Fatalf("%s does not start; .ci/run installs it", program)
	}
	t.Cleanup(func() {
		d.kill()
		if t.Failed() {
			t.Logf("%s said: %.1500s", program, d.said()[max(0, len(d.said())-1500):])
		}
	})
	return d
}

func (d daemon) kill() {
	_ = d.Process.Kill()
	_ = d.Wait()
}

func (d daemon) said() string { return string(must(os.ReadFile(d.log))) }

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for", what)
		}
	}
}

func fetch(t testing.TB, address string) []byte {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)))
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	return must(io.ReadAll(response.Body))
}

// A jaeger takes spans, and gives them back through its query API.
type jaeger struct{ query, http, grpc string }

func startJaeger(t *testing.T) jaeger {
	j := jaeger{freeAddress(t), freeAddress(t), freeAddress(t)}
	flags := []string{"--collector.otlp.enabled", "--query.http-server.host-port", j.query, "--collector.otlp.http.host-port", j.http, "--collector.otlp.grpc.host-port", j.grpc}
	for _, other := range []string{"admin.http.", "collector.grpc-server.", "collector.http-server.", "query.grpc-server."} {
		flags = append(flags, "--"+other+"host-port", freeAddress(t))
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+j.grpc) // Jaeger traces itself too.
	launch(t, "jaeger-all-in-one", flags...)
	eventually(t, "Jaeger", func() bool { return fetch(t, "http://"+j.query+"/api/services") != nil })
	t.Setenv("OTEL_METRICS_EXPORTER", "none")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+j.http)
	return j
}

type span struct {
	SpanID, OperationName string
	References            []struct{ SpanID string }
	Tags                  []struct {
		Key   string
		Value any
	}
}

// trace waits for a trace to have a span for each of some names, since Jaeger stores them one at a time. It returns the
// spans, each name's parent's name, and the text.
func (j jaeger) trace(t *testing.T, id string, names ...string) (spans []span, parents map[string]string, text []byte) {
	eventually(t, "the trace", func() bool {
		var answer struct{ Data []struct{ Spans []span } }
		text = fetch(t, "http://"+j.query+"/api/traces/"+id)
		if json.Unmarshal(text, &answer) != nil || len(answer.Data) == 0 {
			return false
		}
		spans, parents = answer.Data[0].Spans, map[string]string{}
		awaited := slices.Clone(names)
		for _, child := range spans {
			if i := slices.Index(awaited, child.OperationName); i >= 0 {
				awaited = slices.Delete(awaited, i, i+1)
			}
			parents[child.OperationName] = child.References[0].SpanID
			for _, parent := range spans {
				if parent.SpanID == child.References[0].SpanID {
					parents[child.OperationName] = parent.OperationName
				}
			}
		}
		return len(awaited) == 0
	})
	return spans, parents, text
}

const outerSpan = "00f067aa0ba902b7"

func newTrace(t *testing.T, number int) string {
	id := fmt.Sprintf("ab%030d", number)
	t.Setenv("TRACEPARENT", "00-"+id+"-"+outerSpan+"-01")
	return id
}

func TestServerJaegerHasTheTrace(t *testing.T) {
	j, dir := startJaeger(t), experimentDir(t)
	write(t, dir, "secret.csv", "x\n1\n2\nconfidential\n")
	write(t, dir, "failing.hcl", "source \"csv\" \"secret\" {\npath = \"secret.csv\"\nfeatures = [\"x\"]\n}\n")
	for i, protocol := range [][2]string{{"http/protobuf", j.http}, {"grpc", j.grpc}} {
		t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol[0])
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+protocol[1])
		id := newTrace(t, i)
		if r := attempt(t, dir, "baum", "run", "--no-cache", "--var", "iterations=1000", "--var", "rows=2000"); len(r.Diagnostics) != 1 || !strings.Contains(r.said, "confidential") {
			t.Fatal(r.said)
		}
		spans, parents, text := j.trace(t, id, "baum run", "sample.rows", "train.m", "source.secret", "em", "em")
		for child, parent := range map[string]string{"baum run": outerSpan, "sample.rows": "baum run", "train.m": "baum run", "source.secret": "baum run", "em": "train.m"} {
			if parents[child] != parent {
				t.Errorf("the parent of %s is %q, want %q", child, parents[child], parent)
			}
		}
		histories := 0
		for _, s := range spans {
			for _, tag := range s.Tags {
				if tag.Key == "baum.em.objectives" && strings.Count(tag.Value.(string), ",") == 1000 {
					histories++
				}
			}
		}
		if histories != 2 || strings.Contains(string(text), "confidential") || !strings.Contains(string(text), `"key":"error"`) {
			t.Errorf("want two whole histories (got %d), an error, and no data", histories)
		}
	}
}

func TestServerNeovimGetsHelp(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "main.hcl", `model "gmm" "speaker" {
components = 2
  covariance = "diag"
}

train "speakers" {
  model = model.speaker
  data  = source.rows

}

output "größe" { value = train.speakers.bic }
`)
	write(t, dir, "data.hcl", "source \"csv\" \"rows\" {\n  path     = \"rows.csv\"\n  features = [\"x\"]\n}\n")
	write(t, dir, "editor.lua", editorSession)
	do(t, dir, "nvim", "--headless", "--clean", "-i", "NONE", "main.hcl", "-c", "luafile "+"editor.lua", "-c", "qa!")
	var found map[string]any
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "found.json"))), &found); err != nil {
		t.Fatal(err)
	}
	for what, want := range map[string]string{
		"diagnostic": `^2 .*Did you mean "diagonal"`, "arguments": `^model data labels em seed for_each$`, "choices": `^full diagonal spherical tied EII .* VVV$`,
		"types": `gaussian gmm hmm`, "references": `^rows$`, "results": ` bic `, "hover": `The number of components`, "result": `log\(rows\)`,
		"definition": `/data.hcl:0$`, "formatted": `^  components = 2$`, "mended": `^0$`,
	} {
		if got := fmt.Sprint(found[what]); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s is %q, want %s", what, got, want)
		}
	}
}

// editorSession asks Neovim's own client for each kind of help. Lines and columns count from 0.
const editorSession = `
local client = vim.lsp.start_client({ name = "baum", cmd = { "baum", "lsp" }, root_dir = vim.fn.getcwd() })
vim.lsp.buf_attach_client(0, client)
vim.wait(20000, function() return #vim.diagnostic.get(0) > 0 end)
local function ask(method, line, character)
  local request = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = line, character = character }, options = { tabSize = 2, insertSpaces = true } }
  return vim.lsp.buf_request_sync(0, "textDocument/" .. method, request, 20000)[client].result
end
local function labels(line, character)
  return table.concat(vim.tbl_map(function(item) return item.label end, ask("completion", line, character)), " ")
end
local first, place = vim.diagnostic.get(0)[1], ask("definition", 7, 19)[1]
local found = {
  diagnostic = first.lnum .. " " .. first.message, definition = place.uri .. ":" .. place.range.start.line,
  arguments = labels(8, 0), choices = labels(2, 16), types = labels(0, 7), references = labels(7, 17), results = labels(11, 40),
  hover = ask("hover", 1, 3).contents.value, result = ask("hover", 11, 41).contents.value,
}
vim.lsp.util.apply_text_edits(ask("formatting", 0, 0), vim.api.nvim_get_current_buf(), "utf-16")
found.formatted = vim.fn.getline(2)
vim.fn.setline(3, '  covariance = "diagonal"')
vim.wait(20000, function() return #vim.diagnostic.get(0) == 0 end)
found.mended = #vim.diagnostic.get(0)
vim.fn.writefile({ vim.fn.json_encode(found) }, "found.json")
`
