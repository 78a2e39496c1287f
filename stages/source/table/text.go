package table

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// UTF8 returns a cell in UTF-8. What is not in that already comes from Windows. A guess for the whole file would have to
// be made from its start, which is often plain ASCII and is all that a stream shows.
func UTF8(cell string) string {
	if !utf8.ValidString(cell) {
		cell, _ = charmap.Windows1252.NewDecoder().String(cell) // It takes any bytes.
	}
	return cell
}
