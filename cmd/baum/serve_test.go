//go:build unix

package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A served is baum serve on a port of its own.
type served struct {
	*exec.Cmd
	t       *testing.T
	address string
	log     *bufio.Reader
}

func serve(t *testing.T, dir string, arguments ...string) *served {
	s := &served{t: t, Cmd: exec.CommandContext(t.Context(), "baum", append([]string{"serve", "--listen", "127.0.0.1:0"}, arguments...)...)}
	s.Dir, s.log = dir, bufio.NewReader(must(s.StderrPipe()))
	start(t, s.Cmd)
	t.Cleanup(func() { _ = s.Wait() }) // The context has killed it.
	_, s.address, _ = strings.Cut(s.says("Serving"), "http://")
	return s
}

// says waits for the next line of the log, which must hold some words.
func (s *served) says(words string) string {
	line, _ := s.log.ReadString('\n')
	if !strings.Contains(line, words) {
		s.t.Fatalf("the server says %q, not %q", line, words)
	}
	return strings.TrimSpace(line)
}

func (s *served) signal(signal syscall.Signal, words string) {
	if err := s.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
	s.says(words)
}

// ask takes a route such as "GET /model", and headers as names and values by turns. A failure has the status 0.
func (s *served) ask(route, body string, headers ...string) (status int, answer string) {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(s.t.Context(), method, "http://"+s.address+path, strings.NewReader(body)))
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (s *served) dial() net.Conn {
	return must(new(net.Dialer).DialContext(s.t.Context(), "tcp", s.address))
}

func head(length int, more string) string {
	return fmt.Sprintf("POST /predict HTTP/1.1\r\nHost: baum\r\nConnection: close\r\nContent-Length: %d\r\n%s\r\n", length, more)
}

const arrowStream = "application/vnd.apache.arrow.stream"

func TestServeGivesAPipelinesBitsInEachFormat(t *testing.T) {
	t.Parallel()
	dir, read := servingDir(t)
	species, islands := serve(t, dir, "species.model"), serve(t, dir, "islands.model")
	expect := func(s *served, want, route, body string, headers ...string) {
		t.Helper()
		if status, got := s.ask(route, body, headers...); status != http.StatusOK || got != want {
			t.Errorf("%s %v gives %d and %.300q", route, headers, status, got)
		}
	}
	rows := read("penguins.csv")
	expect(species, read("classified.csv"), "POST /predict", rows, "Content-Type", "text/csv")
	expect(species, read("classified.csv"), "POST /predict", read("penguins.arrow"), "Content-Type", arrowStream, "Accept", "*/*, text/csv")
	expect(islands, read("filtered.csv"), "POST /predict?task=filter", rows)
	expect(species, do(t, dir, "baum", "predict", "species.model", "penguins.csv", "--json"), "POST /predict", rows, "Accept", "application/x-ndjson")
	expect(species, do(t, dir, "baum", "predict", "species.model", "penguins.csv", "--arrow"), "POST /predict", rows, "Accept", arrowStream)
	object := `{"bill_length_mm": 39, "bill_depth_mm": 18, "flipper_length_mm": null, "tag": "007"}`
	line, _, _ := piped(t, dir, object, "species.model", "--json")
	expect(species, line+line, "POST /predict", "[\n"+object+",\n"+object+"]", "Content-Type", "application/json")
	expect(species, "ok\n", "GET /healthz", "")
	if _, got := species.ask("GET /model", ""); !strings.Contains(got, `"classes":["Adelie","Chinstrap","Gentoo"]`) || !strings.Contains(got, `{"name":"bill_depth_mm"}`) {
		t.Error("the model is described as", got)
	}
}

func TestServeRefusesBadRequestsWithTheReason(t *testing.T) {
	t.Parallel()
	dir, read := servingDir(t)
	s, row := serve(t, dir, "species.model", "--max-body", "1KiB"), penguinHeader+"39,18,181\n"
	expect := func(want int, words, route, body string, headers ...string) {
		t.Helper()
		if status, got := s.ask(route, body, headers...); status != want || !strings.Contains(strings.ReplaceAll(got, `\"`, `"`), words) {
			t.Errorf("%s %.100q gives %d and %s", route, body, status, got)
		}
	}
	for input, words := range badInputs {
		expect(http.StatusBadRequest, words, "POST /predict", input)
	}
	expect(http.StatusBadRequest, "has no rows", "POST /predict", "")
	expect(http.StatusBadRequest, `no task "guess"`, "POST /predict?task=guess", row)
	expect(http.StatusBadRequest, `not "tsak"`, "POST /predict?tsak=score", row)
	expect(http.StatusRequestEntityTooLarge, "1024 bytes", "POST /predict", read("penguins.csv"))
	expect(http.StatusUnsupportedMediaType, "image/png", "POST /predict", row, "Content-Type", "image/png")
	expect(http.StatusNotAcceptable, "image/png", "POST /predict", row, "Accept", "image/png")
	expect(http.StatusMethodNotAllowed, "", "GET /predict", "")
}

func TestServeAnswersAmongClientsThatSendGarbageStallOrHangUp(t *testing.T) {
	t.Parallel()
	dir, read := servingDir(t)
	s, rows, want := serve(t, dir, "species.model"), read("penguins.csv"), read("classified.csv")
	sound := []string{rows, read("penguins.arrow"), do(t, dir, "baum", "predict", "typical.model", "penguins.csv", "--json")}
	var group sync.WaitGroup
	for client := range 200 {
		random, connection := rand.New(rand.NewPCG(uint64(client), 0)), s.dial()
		defer connection.Close()
		damaged := []byte(sound[client%len(sound)])
		for range 8 {
			damaged[random.IntN(1+random.IntN(len(damaged)))] = byte(random.Uint32())
		}
		group.Go(func() {
			switch client % 5 { // The server may hang up first, so no write need succeed.
			case 0:
				_, _ = connection.Write(damaged)
			case 1:
				_, _ = io.WriteString(connection, head(len(rows), "")[:random.IntN(60)])
			case 2:
				_, _ = io.WriteString(connection, head(len(rows), "")+rows[:random.IntN(len(rows))])
			case 3:
				_, _ = io.WriteString(connection, head(len(rows), "")+rows[:len(rows)/(1+client%2)])
				connection.Close()
			case 4:
				if status, got := s.ask("POST /predict", string(damaged)); status != http.StatusOK && status != http.StatusBadRequest {
					t.Errorf("client %d gets %d and %.200s", client, status, got)
				}
			}
			if status, got := s.ask("POST /predict", rows); got != want {
				t.Errorf("beside client %d, the answer is %d and %.200s", client, status, got)
			}
		})
	}
	group.Wait()
}

func TestServeCutsOffAClientThatStalls(t *testing.T) {
	t.Parallel()
	dir, _ := servingDir(t)
	connection := serve(t, dir, "species.model", "--timeout", "1s").dial()
	defer connection.Close()
	must(io.WriteString(connection, head(100, "")+"bill"))
	if got := string(must(io.ReadAll(connection))); !strings.HasPrefix(got, "HTTP/1.1 408") {
		t.Error("the answer is", got)
	}
}

func TestServeReloadsAndDrains(t *testing.T) {
	t.Parallel()
	dir, read := servingDir(t)
	write(t, dir, "live.model", read("typical.model"))
	write(t, dir, "row.csv", penguinHeader+"39,18,181\n")
	s, rows := serve(t, dir, "live.model"), read("row.csv")
	write(t, dir, "live.model", read("species.model"))
	s.signal(syscall.SIGHUP, "Reloaded")
	write(t, dir, "live.model", "{")
	s.signal(syscall.SIGHUP, "The earlier model stays")

	connection := s.dial()
	defer connection.Close()
	answers := bufio.NewReader(connection)
	must(io.WriteString(connection, head(len(rows), "Expect: 100-continue\r\n")))
	must(answers.ReadString('\n')) // The server now waits for the body.
	s.signal(syscall.SIGTERM, "Finishing")
	must(io.WriteString(connection, rows))
	if got := string(must(io.ReadAll(answers))); !strings.HasSuffix(got, "\r\n\r\n"+do(t, dir, "baum", "predict", "species.model", "row.csv")) {
		t.Errorf("the open request gets %.400s", got)
	}
	if err := s.Wait(); err != nil {
		t.Error(err)
	}
}

func TestServeContinuesTheCallersTrace(t *testing.T) {
	const trace, parent = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	dir, read := servingDir(t)
	exported := make(chan []byte, 8)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { exported <- must(io.ReadAll(r.Body)) }))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
	s := serve(t, dir, "species.model")
	s.ask("POST /predict", read("penguins.csv"), "Traceparent", "00-"+trace+"-"+parent+"-01")
	s.signal(syscall.SIGTERM, "Finishing")
	if err := s.Wait(); err != nil || len(exported) == 0 {
		t.Fatal("no span was exported:", err)
	}
	if spans := hex.EncodeToString(<-exported); !strings.Contains(spans, trace) || !strings.Contains(spans, parent) {
		t.Error("the spans are", spans)
	}
}
