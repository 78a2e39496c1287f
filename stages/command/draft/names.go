package draft

import (
	"regexp"
	"strings"
)

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	separator = regexp.MustCompile(`[^\pL\d#]+`)
)

// wordsOf gives a name's words, in lower case and between single blanks.
func wordsOf(name string) string {
	spaced := wordStart.ReplaceAllString(name, "$1 $2")
	return strings.TrimSpace(strings.ToLower(separator.ReplaceAllString(spaced, " ")))
}

func anyWord(words string) *regexp.Regexp { return regexp.MustCompile(`(^| )(` + words + `)( |$)`) }

func wholeName(names string) *regexp.Regexp { return regexp.MustCompile(`^(` + names + `)$`) }

const numbered = `( ?(id|no|nr|num|number|name|index|idx))?`

// What people call their columns, as wordsOf gives it. A name is only a hint: each rule also looks at the cells.
var (
	labelName = wholeName(`label|class|target|species|category|y|outcome|tag|state|diagnosis|type|` +
		`activity|variety|cultivar|survived|churn|.* (label|class)`)
	traitName    = anyWord(`sex|gender|race|ethnicity|country|region|city|weekday|month|season|unit|units`)
	responseName = wholeName(`y|target|response|outcome`)
	weightName   = wholeName(`freq|frequency|count|counts|n|weight|weights|wt|cases`)

	sequenceName = wholeName(`(sequence|seq|utterance|sentence|session|trial|series|recording|episode|track|trajectory|trip|burst|contig|chromosome|chrom)` + numbered)
	entityName   = wholeName(`id|.* id|(subject|subj|participant|patient|person|individual|animal|user|customer|speaker|device|sensor|` +
		`machine|engine|unit|station|site|store|ticker|symbol|run)` + numbered)
	transcriptName = wholeName(`transcript|transcription|words`)

	// A date's name settles that it is one. The others may name a measurement, as in reaction time.
	dateName  = wholeName(`date|datetime|date time|timestamp|time stamp|ts|ds|year|yr|quarter|(timestamp|unix|epoch) .*`)
	clockName = regexp.MustCompile(`^(t|ms|sec|secs|seconds|minute|hour|day|week|month|period|step|timestep|tick|frame|trial|cycle|epoch|wave|visit|` +
		`position|pos)` + numbered + `$|(^| )(time|date|timestamp|elapsed)( |$)|^t (s|ms|sec)$`)
	calendarName = wholeName(`month|day|hour|minute|weekday|day of (week|month|year)`)
	birthName    = anyWord(`birth|born|dob|birthday|birthdate`)
	placeName    = wholeName(`x|y|lat|lon|lng|long|latitude|longitude|easting|northing|utm .*`)

	identifierName = regexp.MustCompile(`(^| )(id|ids|uid|uuid|guid)( ?\d*)$|^id |` +
		`^(|index|idx|row ?names|no|unnamed \d+|index level \d+|zip ?code|post(al)? ?code|phone)$|` +
		`^(row|record|line|case|sample|serial|user|customer|client|account|patient|subject|participant|student|employee|passenger|` +
		`person|member|item|product|order|invoice|ticket|transaction|session|device|movie|phone) ?(id|no|nr|num|number|key|code|index|#)$`)
	// These may also name a measurement, as in atomic number.
	serialName   = regexp.MustCompile(`(^| )(no|nr|num|number|key|code|index|idx|serial|account|ticket|ref|#)$`)
	checksumName = anyWord(`checksum|chksum|cksum|check sum|crc\d*|hash|md5|sha\d*|digest`)

	countName = anyWord(`count|counts|n|num|number|cases|visits|events|deaths|claims|calls|clicks|orders|arrivals|accidents|defects|goals`)
	gaugeName = anyWord(`age|height|weight|mass|length|width|depth|temp|temperature|pressure|score|percent|pct|humidity|price|mm|cm|kg`)
	angleName = anyWord(`angle|angles|direction|dir|bearing|heading|azimuth|course|turn|turning|phase|theta|phi|psi|yaw|wd|wdir|winddir`)
	shareName = anyWord(`share|proportion|prop|fraction|frac|probability|prob`)

	priceName = anyWord(`price|prices|close|closing|adjclose|settle|nav|bid|ask`)
	closeName = anyWord(`close|closing|adjclose`)
	quoteName = anyWord(`open|high|low|close|closing|adjclose|volume|vol|vwap|dividends|splits`)
	adjusted  = anyWord(`adj|adjusted|adjclose`)
)
