package export

import (
	"fmt"
	"io"
	"strings"
)

// writeTextGrid writes Praat's long text format.
func writeTextGrid(w io.Writer, tracks []track) {
	longest := 0.0
	for _, t := range tracks {
		longest = max(longest, t.duration)
	}
	fmt.Fprint(w, "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n")
	fmt.Fprintf(w, "xmin = 0\nxmax = %s\ntiers? <exists>\nsize = %d\nitem []:\n", decimal(longest), len(tracks))
	for i, t := range tracks {
		intervals := covering(t.segments, longest)
		fmt.Fprintf(w, "    item [%d]:\n        class = \"IntervalTier\"\n        name = %s\n", i+1, quoted(t.name))
		fmt.Fprintf(w, "        xmin = 0\n        xmax = %s\n        intervals: size = %d\n", decimal(longest), len(intervals))
		for j, s := range intervals {
			fmt.Fprintf(w, "        intervals [%d]:\n", j+1)
			fmt.Fprintf(w, "            xmin = %s\n            xmax = %s\n            text = %s\n", decimal(s.from), decimal(s.to), quoted(s.label))
		}
	}
}

// covering fills the time between segments, and after the last, with ones that have no label. A tier has no holes.
func covering(segments []segment, end float64) (all []segment) {
	at := 0.0
	fillTo := func(time float64) {
		if decimal(time) != decimal(at) {
			all = append(all, segment{from: at, to: time})
		}
	}
	for _, s := range segments {
		fillTo(s.from)
		all = append(all, s)
		at = s.to
	}
	fillTo(end)
	return all
}

func quoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
