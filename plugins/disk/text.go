package disk

import (
	"bufio"
	"bytes"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// OpenText opens a file of text that may be packed by gzip, start with a byte order mark, or end its lines as old Macs did.
func OpenText(path string) (io.ReadCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := decode(f)
	if err != nil {
		f.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{text, f}, nil
}

// ReadText hands a file's text to a function.
func ReadText(path string, read func(io.Reader) error) error {
	text, err := OpenText(path)
	if err != nil {
		return err
	}
	defer text.Close()
	return read(text)
}

func decode(file io.Reader) (io.Reader, error) {
	text := bufio.NewReader(file)
	if magic, _ := text.Peek(2); string(magic) == "\x1f\x8b" { // An error comes again when the text is read.
		unpacked, err := gzip.NewReader(text)
		if err != nil {
			return nil, err
		}
		text = bufio.NewReader(unpacked)
	}
	text = bufio.NewReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	head, _ := text.Peek(text.Size())
	if bytes.Contains(bytes.TrimSuffix(head, []byte("\r")), []byte("\r")) && !bytes.Contains(head, []byte("\n")) {
		return returnsAsNewlines{text}, nil
	}
	return text, nil
}

type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	count, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:count], []byte("\r"), []byte("\n")))
	return count, err
}
