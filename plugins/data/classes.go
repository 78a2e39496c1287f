package data

// Classes lists the classes that occur, as indexes in the origin's.
func (s *Set) Classes() []int {
	if s.Origin.Labels == nil {
		return nil
	}
	occurs := make([]bool, len(s.Origin.Classes)+1)
	heads, _ := s.Heads()
	for row := range heads.Rows() {
		occurs[heads.Label(row)+1] = true
	}
	var classes []int
	for class, found := range occurs[1:] {
		if found {
			classes = append(classes, class)
		}
	}
	return classes
}

// ClassNames names classes that Classes gave.
func (s *Set) ClassNames(classes []int) []string {
	names := make([]string, len(classes))
	for i, class := range classes {
		names[i] = s.Origin.Classes[class]
	}
	return names
}

// ClassWeights sums the weights of each member's labelled sequences or, without sequences, rows. memberOf goes by the
// origin's classes.
func (s *Set) ClassWeights(memberOf []int, members int) []float64 {
	weights := make([]float64, members)
	for unit := range s.Units() {
		if row, _ := s.Unit(unit); s.Label(row) >= 0 {
			weights[memberOf[s.Label(row)]] += s.Weight(row)
		}
	}
	return weights
}
