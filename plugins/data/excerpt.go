package data

import "github.com/baum-pipelines/baum/plugins/memory"

// Excerpt returns a view in which only some scattered rows may be read. If they are on disk it copies them, since each
// visit would map far more than the row.
func (s *Set) Excerpt(rows []int) *Set {
	if len(rows) == s.Rows() || !memory.IsSpooled(s.Values) {
		return s
	}
	view := *s
	view.Index, view.Values, view.Records = memory.Allocate[int32](s.Rows()), nil, nil
	view.CovariateValues = nil
	for i, row := range rows {
		view.CovariateValues = append(view.CovariateValues, s.CovariatesOf(row)...)
		view.Index[row], view.Values, view.Records = int32(i), append(view.Values, s.Row(row)...), append(view.Records, int32(s.Record(row)))
		if i%64 == 0 {
			memory.Shed()
		}
	}
	return &view
}
