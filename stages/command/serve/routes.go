package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/predict"
)

func (s *server) routes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("POST /predict", traced(s.predict))
	routes.Handle("GET /model", traced(s.describe))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	return routes
}

// A refusal is an error with its status. Any other error is a fault of the request's data.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, values ...any) error {
	return refusal{fmt.Errorf(format, values...), status}
}

func statusOf(err error) int {
	refused, ok := errors.AsType[refusal](err)
	switch {
	case err == nil:
		return http.StatusOK
	case ok:
		return refused.status
	case errors.Is(err, blame.ErrInternal):
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

// traced gives each request a span under the caller's, and answers an error as JSON.
func traced(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	tracer := otel.Tracer("github.com/baum-pipelines/baum/stages/command/serve")
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := tracer.Start(ctx, r.Pattern, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		err := handle(w, r.WithContext(ctx))
		status := statusOf(err)
		span.SetAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", r.URL.Path),
			attribute.Int("http.response.status_code", status))
		if status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, err.Error())
		}
		if err != nil {
			writeJSON(w, status, map[string]string{"error": err.Error()})
		}
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // The client has gone.
}

type description struct {
	Type       string       `json:"type"`
	Digest     string       `json:"digest"`
	Task       predict.Task `json:"task"`
	Features   []input      `json:"features"`
	Covariates []input      `json:"covariates,omitempty"`
	Columns    []string     `json:"columns,omitempty"`
	Sequence   string       `json:"sequence,omitempty"`
	Order      string       `json:"order,omitempty"`
	Classes    []string     `json:"classes,omitempty"`
	States     []string     `json:"states,omitempty"`
	LabelType  string       `json:"label_type,omitempty"`
}

type input struct {
	Name    string   `json:"name"`
	Symbols []string `json:"symbols,omitempty"`
}

func (s *server) describe(w http.ResponseWriter, _ *http.Request) error {
	m := s.current.Load()
	trained := m.Trained()
	d := description{
		Type: trained.Definition.Type, Digest: trained.Digest(), Task: m.Task(), Columns: m.Consulted(),
		Sequence: m.Reading().Sequence, Order: m.Reading().Order, Classes: m.Classes(), States: m.States(), LabelType: trained.LabelType,
	}
	for _, f := range trained.Inputs() {
		d.Features = append(d.Features, input{f.Name, f.Symbols})
	}
	for _, name := range m.Covariates() {
		covariate := input{Name: name}
		if i := (data.Covariate{Name: name}).In(trained.Covariates); i >= 0 {
			covariate.Symbols = trained.Covariates[i].Levels
		}
		d.Covariates = append(d.Covariates, covariate)
	}
	writeJSON(w, http.StatusOK, d)
	return nil
}
