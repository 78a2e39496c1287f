package draft

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/stages/source"
	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

func TestIdentifiersAndCountersAreNoFeatures(t *testing.T) {
	scattered := func(row int) int { return 100_000 + row*row*7919%100_003 }
	measured := func(row int) int { return row * row % 23 }
	for _, c := range []struct {
		names    string
		cell     func(row int) int
		modelled bool
	}{
		{"customerID,PassengerId,userid,id_client,Order No.,policy_number,STOREID", scattered, false},
		{"site_id,subjectId", measured, false},
		{"sno,a", func(row int) int { return row + 1 }, false},
		{"shuffled", func(row int) int { return row * 7 % 40 }, false},
		{"thinned", func(row int) int { return 3*row + row%3 }, false},
		{"frame", func(row int) int { return row % 10 }, false},
		{"acid,Paid,GRID,income,NumberOfVisits", scattered, true},
		{"atomic_number,glycemic index,snow", measured, true},
		{"sorted_income", func(row int) int { return 1000 * row * row }, true},
	} {
		for name := range strings.SplitSeq(c.names, ",") {
			text := name + ",x\n"
			for row := range 40 {
				text += fmt.Sprintf("%d,%d.5\n", c.cell(row), measured(row))
			}
			columns, err := source.Columns(t.Context(), "csv", sourcetest.Save(t, t.TempDir(), "rows.csv", text), nil)
			if err != nil {
				t.Fatal(err)
			}
			var d draft
			if err := d.assign(columns); err != nil || slices.Contains(d.Features, name) != c.modelled {
				t.Errorf("with %s, the features are %q: %v", name, d.Features, err)
			}
		}
	}
}
