package serve

import (
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/stages/command/exchange"
)

// mediaTypes gives the type of an answer in each format.
var mediaTypes = map[string]string{
	exchange.CSV:   "text/csv; charset=utf-8",
	exchange.JSON:  "application/x-ndjson",
	exchange.Arrow: "application/vnd.apache.arrow.stream",
}

var formats = map[string]string{
	"text/csv": exchange.CSV, "text/tab-separated-values": exchange.CSV,
	"application/x-ndjson": exchange.JSON, "application/jsonl": exchange.JSON, "application/jsonlines": exchange.JSON, "application/json": exchange.JSON,
	"application/vnd.apache.arrow.stream": exchange.Arrow, "application/vnd.apache.arrow.file": exchange.Arrow,
}

const choices = "text/csv, application/x-ndjson or application/vnd.apache.arrow.stream"

// formatOf gives a request's format. Clients send some types when they are told none, and then the body decides.
func formatOf(contentType string, body []byte) (string, error) {
	name, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	name = strings.TrimSpace(name)
	switch name {
	case "", "text/plain", "application/octet-stream", "application/x-www-form-urlencoded":
		return exchange.Sniff(body), nil
	}
	if formats[name] == "" {
		return "", refuse(http.StatusUnsupportedMediaType, "Content-Type must be %s, not %q", choices, contentType)
	}
	return formats[name], nil
}

// accepted gives the format that a client likes best. A wildcard stands for that of its request.
func accepted(accept, sent string) (string, error) {
	if accept == "" {
		return sent, nil
	}
	best, highest := "", 0.0
	for item := range strings.SplitSeq(accept, ",") {
		name, parameters, _ := mime.ParseMediaType(item) // What cannot be read names no format.
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		format := formats[name]
		if strings.HasSuffix(name, "/*") {
			format = sent
			quality *= 0.999 // A named type comes first.
		}
		if format != "" && quality > highest {
			best, highest = format, quality
		}
	}
	if best == "" {
		return "", refuse(http.StatusNotAcceptable, "Accept must allow %s, which %q does not", choices, accept)
	}
	return best, nil
}
