// Package spelling owns how a word that an alphabet lacks is known by its case, its digits and its ending.
//
// An alphabet may hold, beside words, symbols for classes of new words: <other:A> for those with a capital, and
// <other:A:ing> for those that also end so.
package spelling

import (
	"slices"
	"strings"
	"unicode"
)

const (
	prefix        = "<other:"
	longestEnding = 5
)

// IsClass reports whether a symbol names a class of words.
func IsClass(symbol string) bool { return strings.HasPrefix(symbol, prefix) }

// Classes names those that a word belongs to, each within the one before.
func Classes(word string) []string {
	head := prefix + shape(word)
	letters := []rune(strings.Map(plain, word))
	classes := []string{head + ">"}
	for length := 1; length <= min(longestEnding, len(letters)); length++ {
		classes = append(classes, head+":"+string(letters[len(letters)-length:])+">")
	}
	return classes
}

// plain drops what the shape has told already: the case, and which digit.
func plain(r rune) rune {
	if unicode.IsDigit(r) {
		return '0'
	}
	return unicode.ToLower(r)
}

// shape is a for lower case, A for a capital and AA for all capitals, then 0 for a digit. It is @ for an address,
// and a full stop for a word of signs.
func shape(word string) string {
	if strings.LastIndex(word, "@") > 0 || strings.Contains(word, "://") || strings.HasPrefix(word, "www.") {
		return "@"
	}
	digit := ""
	if strings.ContainsFunc(word, unicode.IsDigit) {
		digit = "0"
	}
	switch first := strings.IndexFunc(word, unicode.IsLetter); {
	case first < 0 && digit == "":
		return "."
	case first < 0:
		return digit
	case strings.IndexFunc(word, unicode.IsUpper) != 0:
		return "a" + digit
	case strings.LastIndexFunc(word, unicode.IsUpper) > 0 && !strings.ContainsFunc(word, unicode.IsLower):
		return "AA" + digit
	}
	return "A" + digit
}

// StandIns lists the symbols that may stand for a new word, best first: the word in another case, and then its
// classes from the narrowest.
func StandIns(word string) []string {
	lower := []rune(strings.ToLower(word))
	first := min(1, len(lower))
	symbols := []string{string(lower), strings.ToUpper(string(lower[:first])) + string(lower[first:]), strings.ToUpper(word)}
	classes := Classes(word)
	slices.Reverse(classes)
	return append(symbols, classes...)
}
