package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// A flakyS3 keeps one object, and answers the next requests with some faults.
type flakyS3 struct {
	mutex  sync.Mutex
	object []byte
	faults []string
}

func (s *flakyS3) expect(faults ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.faults = faults
}

func (s *flakyS3) take(r *http.Request) (object []byte, fault string) {
	sent, _ := io.ReadAll(r.Body)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.faults) > 0 {
		fault, s.faults = s.faults[0], s.faults[1:]
	} else if r.Method == http.MethodPut {
		s.object = sent
	}
	return s.object, fault
}

func (s *flakyS3) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	object, fault := s.take(r)
	switch {
	case r.URL.Query().Has("list-type"):
		fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
	case fault == "busy":
		http.Error(w, "<Error><Code>SlowDown</Code><Message>Ease off</Message></Error>", http.StatusServiceUnavailable)
	case fault == "denied":
		http.Error(w, "<Error><Code>AccessDenied</Code><Message>Not yours</Message></Error>", http.StatusForbidden)
	case fault == "stall":
		w.Header().Set("Content-Length", fmt.Sprint(len(object)))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	case r.Method == http.MethodGet:
		w.Header().Set("Content-Length", fmt.Sprint(len(object)))
		_, _ = w.Write(object)
	}
}

func open(t *testing.T, address string) *bucket {
	t.Helper()
	b, err := openBucket(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	return b
}

func TestATransferOutlastsRefusalsAndStalls(t *testing.T) {
	s3 := new(flakyS3)
	server := httptest.NewServer(s3)
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_REGION": "us-east-1", "AWS_PROFILE": "", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	b := open(t, "s3://test?use_path_style=true&endpoint="+server.URL)
	b.patience = 100 * time.Millisecond
	s3.expect("busy", "busy", "busy", "busy")
	if err := b.Put(t.Context(), "item", []byte("rows")); err != nil {
		t.Fatal(err)
	}
	s3.expect("stall", "busy")
	if got, err := b.Get(t.Context(), "item"); string(got) != "rows" {
		t.Fatal(got, err)
	}
	b.patience = time.Minute
	s3.expect("denied")
	_, err := b.Get(t.Context(), "item")
	if parts := blame.Each(err); len(parts) != 1 || !strings.Contains(parts[0].Error(), "Not yours") {
		t.Error("want one error with the server's words, got", parts)
	}
}

func TestAFolderNeedsNoTemporaryFolder(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", filepath.Join(dir, "absent"))
	if err := open(t, "file://"+dir).Put(t.Context(), "item", []byte("rows")); err != nil {
		t.Error(err)
	}
}

func TestALostOrDamagedArrayIsNamedAndCanBeSentAgain(t *testing.T) {
	dir := t.TempDir()
	for _, harm := range []func(string) error{os.Remove, func(path string) error { return os.WriteFile(path, []byte("cows"), 0o666) }} {
		a := arrays{open(t, "file://"+dir), t.Context(), "call"}
		name, err := a.Put([]byte("rows"))
		if err := errors.Join(err, harm(filepath.Join(dir, name))); err != nil {
			t.Fatal(err)
		}
		_, err = a.Get(name, 4)
		if _, isLost := errors.AsType[lost](err); !isLost {
			t.Fatal("got", err)
		}
		_, _ = a.Put([]byte("rows"))
		if got, err := a.Get(name, 4); string(got) != "rows" {
			t.Error(got, err)
		}
	}
}

func TestAWorkerKeepsOnlyTheArraysOfItsLatestCallBeyondItsBudget(t *testing.T) {
	const size = 1 << 12
	defer memory.SetBudget(memory.Budget())
	memory.SetBudget(0, t.TempDir())
	b, before := open(t, "file://"+t.TempDir()), memory.Spooled()
	for call := range byte(10) {
		a, stage := arrays{b, t.Context(), fmt.Sprint(call)}, memory.Own()
		for part := range byte(2) {
			want := bytes.Repeat([]byte{2*call + part}, size)
			name, _ := a.Put(want)
			if got, err := a.Get(name, size); !bytes.Equal(got, want) {
				t.Fatal(err)
			}
		}
		stage.Free()
		if kept := (memory.Spooled() - before) / size; kept != 2 {
			t.Fatalf("after call %d, %d arrays are kept", call, kept)
		}
	}
}
