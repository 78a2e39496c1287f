package telemetry

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/sdk/trace"
)

const grpc, protobuf = "grpc", "http/protobuf"

// choices reads a variable's list of words, in any case. One that is not known counts as not given.
func (s *Session) choices(variable string, known ...string) (chosen []string) {
	for word := range strings.SplitSeq(os.Getenv(variable), ",") {
		word = strings.ToLower(strings.TrimSpace(word))
		if slices.Contains(known, word) {
			chosen = append(chosen, word)
		} else if word != "" {
			s.Ignored = appendNew(s.Ignored, fmt.Errorf("%s is %q, but baum knows only %s", variable, word, strings.Join(known, " and ")))
		}
	}
	return chosen
}

// protocolFor says how a signal is to be sent, or "" if it is not.
func (s *Session) protocolFor(signal string) string {
	if slices.Contains(s.choices("OTEL_SDK_DISABLED", "true", "false"), "true") {
		return ""
	}
	const common = "OTEL_EXPORTER_OTLP_"
	own := common + signal + "_"
	exporters := s.choices("OTEL_"+signal+"_EXPORTER", "otlp", "none")
	implied := exporters == nil && cmp.Or(os.Getenv(own+"ENDPOINT"), os.Getenv(common+"ENDPOINT")) != ""
	if !implied && !slices.Contains(exporters, "otlp") {
		return ""
	}
	return slices.Concat(s.choices(own+"PROTOCOL", grpc, protobuf), s.choices(common+"PROTOCOL", grpc, protobuf), []string{protobuf})[0]
}

// sampler is the one that OTEL_TRACES_SAMPLER names. The SDK reads that too, but lets nothing wrap what it makes of it.
func sampler() trace.Sampler {
	ratio, err := strconv.ParseFloat(strings.TrimSpace(os.Getenv("OTEL_TRACES_SAMPLER_ARG")), 64)
	if err != nil || ratio < 0 {
		ratio = 1
	}
	roots := map[string]trace.Sampler{"always_on": trace.AlwaysSample(), "always_off": trace.NeverSample(), "traceidratio": trace.TraceIDRatioBased(ratio)}
	name, followsParent := strings.CutPrefix(strings.ToLower(strings.TrimSpace(os.Getenv("OTEL_TRACES_SAMPLER"))), "parentbased_")
	root, known := roots[name]
	switch {
	case !known:
		return trace.ParentBased(trace.AlwaysSample())
	case followsParent:
		return trace.ParentBased(root)
	}
	return root
}
