package chance

import "gonum.org/v1/gonum/mat"

// Stationary solves δA = δ as δ(I − A + 1) = 1, where 1 is all ones. It gives nil for a chain that has more than one
// such distribution.
func Stationary(transitions [][]float64) []float64 {
	n := len(transitions)
	system, ones := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i, row := range transitions {
		ones.SetVec(i, 1)
		for j, p := range row {
			system.Set(j, i, 1-p)
		}
		system.Set(i, i, 2-row[i])
	}
	var solution mat.VecDense
	if solution.SolveVec(system, ones) != nil {
		return nil
	}
	shares := make([]float64, n)
	for i := range shares {
		shares[i] = max(0, solution.AtVec(i))
	}
	return Normalized(shares)
}
