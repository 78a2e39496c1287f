package draft

import (
	"regexp"
	"strings"

	"github.com/baum-pipelines/baum/stages/source"
)

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	separator = regexp.MustCompile(`[^\pL\d#]+`)

	// These are matched against a name's words, in lower case and between single blanks.
	identifierName = regexp.MustCompile(`(^| )(id|ids|uid|uuid|guid)( ?\d*)$|^id |` +
		`^(|index|idx|row ?names|no|unnamed \d+|index level \d+|year|time|timestamp|zip ?code|post(al)? ?code|phone)$|` +
		`^(row|record|line|case|sample|serial|user|customer|client|account|patient|subject|participant|student|employee|passenger|` +
		`person|member|item|product|order|invoice|ticket|transaction|session|device|movie|phone) ?(id|no|nr|num|number|key|code|index|#)$`)
	// These may also name a measurement, as in atomic number.
	serialName = regexp.MustCompile(`(^| )(no|nr|num|number|key|code|index|idx|serial|account|ticket|ref|#)$`)
)

// identifies reports whether a column names or counts the rows, and so measures nothing.
func identifies(c source.Column) bool {
	words := strings.TrimSpace(strings.ToLower(separator.ReplaceAllString(wordStart.ReplaceAllString(c.Name, "$1 $2"), " ")))
	unique := c.Discrete && c.Distinct == c.Rows
	return c.Counts || identifierName.MatchString(words) || unique && (serialName.MatchString(words) || strings.HasSuffix(c.Name, "ID") && len(c.Name) > len("ACID"))
}
