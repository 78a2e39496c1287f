package table

import (
	"bufio"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

func isPacked(head string) bool { return strings.HasPrefix(head, "\x1f\x8b") }

func isUTF16(head string) bool {
	return strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff")
}

func endsLinesWithCR(head string) bool {
	return strings.Contains(strings.TrimSuffix(head, "\r"), "\r") && !strings.Contains(head, "\n")
}

// NeedsDecoding reports whether a file that starts so must be read through [OpenText].
func NeedsDecoding(head string) bool { return isPacked(head) || isUTF16(head) || endsLinesWithCR(head) }

// OpenText opens a file of text that may be packed by gzip, be in UTF-16, or end its lines as old Macs did.
func OpenText(path string) (io.ReadCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReader(f)
	head := func() string {
		start, _ := text.Peek(text.Size()) // An error comes again when the text is read.
		return string(start)
	}
	if isPacked(head()) {
		unpacked, err := gzip.NewReader(text)
		if err != nil {
			f.Close()
			return nil, err
		}
		text = bufio.NewReader(unpacked)
	}
	if isUTF16(head()) {
		text = bufio.NewReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	}
	if endsLinesWithCR(head()) {
		text = bufio.NewReader(transform.NewReader(text, runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		})))
	}
	return struct {
		io.Reader
		io.Closer
	}{text, f}, nil
}
