package grammar

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/stages/network/lexicon"
)

// ReadARPA reads n-grams of any order. It leaves out those with a word that the lexicon lacks.
func ReadARPA(text io.Reader, words *lexicon.Lexicon) (*Grammar, error) {
	r := arpaReader{ngrams: ngrams{words: words, backoffs: map[string]float64{}}, missing: map[int]int{}}
	lines := bufio.NewScanner(text)
	for number := 1; !r.ended && lines.Scan(); number++ {
		if err := r.read(strings.TrimSpace(lines.Text())); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch {
	case lines.Err() != nil:
		return nil, lines.Err()
	case !r.begun:
		return nil, errors.New(`this is not an ARPA file, since it has no line \data\`)
	case !r.ended:
		return nil, errors.New(`the file is cut short, since it has no line \end\`)
	}
	for order := 1; order <= len(r.missing); order++ {
		if r.missing[order] > 0 {
			return nil, fmt.Errorf("the file lacks %d of the %d-grams that its header counts", r.missing[order], order)
		}
	}
	g := r.grammar()
	if !slices.Contains(g.Says(len(words.Words)), true) {
		return nil, errors.New("the grammar has none of the model's words; capitals count")
	}
	return g, nil
}

type arpaReader struct {
	ngrams
	begun, ended bool
	order        int         // of the section in hand; 0 in the header
	missing      map[int]int // by order: what the header counts, less what has been read
}

func (r *arpaReader) read(line string) error {
	switch {
	case !r.begun: // Anything may come before.
		r.begun = line == `\data\`
	case line == "":
	case line == `\end\`:
		r.ended = true
	case line[0] == '\\':
		if _, err := fmt.Sscanf(line, `\%d-grams:`, &r.order); err != nil || r.order < 1 {
			return fmt.Errorf(`%.40q should start a section, as \1-grams: does`, line)
		}
	case r.order == 0:
		var order, count int
		if _, err := fmt.Sscanf(strings.Join(strings.Fields(line), ""), "ngram%d=%d", &order, &count); err != nil {
			return fmt.Errorf(`%.40q should be a count, as "ngram 1=500" is`, line)
		}
		r.missing[order] = count
	default:
		r.missing[r.order]--
		return r.add(strings.Fields(line))
	}
	return nil
}

// add takes log₁₀ of a probability, the words, and perhaps log₁₀ of a back-off weight.
func (r *arpaReader) add(fields []string) error {
	if extra := len(fields) - 1 - r.order; extra != 0 && extra != 1 {
		return fmt.Errorf("a %d-gram needs a log-probability, its words and perhaps a back-off weight, but this has %d fields", r.order, len(fields))
	}
	words := fields[1:][:r.order]
	weight, err := naturalLog(fields[0])
	if err != nil {
		return err
	}
	backoff := 0.0
	if len(fields) > r.order+1 {
		if backoff, err = naturalLog(fields[r.order+1]); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(words, func(word string) bool { return word != opening && word != closing && r.words.Number(word) < 0 }) {
		return nil
	}
	if backoff != 0 {
		r.backoffs[strings.Join(words, " ")] = backoff
	}
	if word := words[r.order-1]; word != opening {
		r.listed = append(r.listed, ngram{strings.Join(words[:r.order-1], " "), word, weight})
	}
	return nil
}

func naturalLog(decimal string) (float64, error) {
	const zero = -99 // stands for the log of 0
	log, err := strconv.ParseFloat(decimal, 64)
	switch {
	case err != nil || !(log < -zero):
		return 0, fmt.Errorf("%.40q is not the logarithm of a probability or weight", decimal)
	case log <= zero:
		return impossible, nil
	}
	return log * math.Ln10, nil
}
