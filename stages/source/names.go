package source

import (
	"path"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
)

// A nameIndex finds the lines of a column that hold a name. In the column file, a name may have more or fewer leading
// folders than the data's, and may lack its ending.
type nameIndex struct {
	files        bool
	whole, tails map[string][]int
}

func newNameIndex(c *data.Column) nameIndex {
	index := nameIndex{files: strings.EqualFold(c.Name, "file"), whole: map[string][]int{}, tails: map[string][]int{}}
	for line := range c.Len() {
		tails := index.tailsOf(c.Text(line))
		index.whole[tails[0]] = append(index.whole[tails[0]], line)
		for _, tail := range tails[1:] {
			index.tails[tail] = append(index.tails[tail], line)
		}
	}
	return index
}

// tailsOf lists a name, and then what is left of it without one folder, without two, and so on.
func (index nameIndex) tailsOf(name string) []string {
	if !index.files {
		return []string{data.Plain(name)}
	}
	var tails []string
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	for more := true; more; _, name, more = strings.Cut(name, "/") {
		tails = append(tails, name)
	}
	return tails
}

// find returns the lines that fit a name most closely.
func (index nameIndex) find(name string) []int {
	spellings := []string{name}
	if index.files {
		spellings = append(spellings, strings.TrimSuffix(name, path.Ext(name)))
	}
	for _, spelling := range spellings {
		for i, tail := range index.tailsOf(spelling) {
			if lines := index.whole[tail]; lines != nil {
				return lines
			}
			if lines := index.tails[tail]; lines != nil && i == 0 {
				return lines
			}
		}
	}
	return nil
}
