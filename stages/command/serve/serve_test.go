package serve

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/stages/catalog"
	"github.com/baum-pipelines/baum/stages/decision"
	"github.com/baum-pipelines/baum/stages/score"
)

func TestAcceptPicksTheFormatLikedBest(t *testing.T) {
	for accept, want := range map[string]string{
		"":                                       "arrow",
		"*/*":                                    "arrow",
		"*/*, TEXT/CSV":                          "csv",
		"text/csv;q=0.5, application/json;q=0.9": "json",
		"text/html, application/*;q=0.1":         "arrow",
		"text/csv;q=0":                           "",
		";;":                                     "",
	} {
		if got, err := accepted(accept, "arrow"); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v", accept, got, err)
		}
	}
}

func BenchmarkOneRow(b *testing.B) {
	s := &server{registry: catalog.Blocks(decision.MAP), path: "testdata/classes.model", mostBody: 1 << 10, timeout: time.Minute}
	if err := s.load(); err != nil {
		b.Fatal(err)
	}
	routes := s.routes()
	for name, body := range map[string]string{"json": `{"a":1,"b":2,"c":1,"d":2}`, "csv": "a,b,c,d\n1,2,1,2\n"} {
		b.Run(name, func(b *testing.B) {
			request := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/predict", nil)
			b.ReportAllocs()
			for b.Loop() {
				answer := httptest.NewRecorder()
				request.Body = io.NopCloser(strings.NewReader(body))
				routes.ServeHTTP(answer, request)
				if answer.Code != http.StatusOK {
					b.Fatal(answer.Body)
				}
			}
		})
	}
}

func TestANegativeCountIsRefusedByItsRow(t *testing.T) {
	s := &server{registry: catalog.Blocks(decision.MAP, score.Declaration), path: "testdata/counts.model", mostBody: 1 << 10, timeout: time.Minute}
	if err := s.load(); err != nil {
		t.Fatal(err)
	}
	for body, want := range map[string]int{"n\n3\n2\n": http.StatusOK, "n\n3\n-2\n": http.StatusBadRequest} {
		for _, target := range []string{"/predict", "/predict?task=score"} {
			answer := httptest.NewRecorder()
			s.routes().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, target, strings.NewReader(body)))
			named := strings.Contains(answer.Body.String(), "line 3") || strings.Contains(answer.Body.String(), "row 2")
			if answer.Code != want || named != (want != http.StatusOK) {
				t.Errorf("%s of %q gives %d: %s", target, body, answer.Code, answer.Body)
			}
		}
	}
}
